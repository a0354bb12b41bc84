#include "state/solver_info.h"

#include "loader/driver.h"
#include "stack/call_site.h"
#include "state/capture.h"
#include "state/memory.h"
#include "util/clock.h"
#include "util/lock.h"
#include "util/numbers.h"
#include "util/pages.h"

enum { POOL_INTS = 1 << 18, REQUEST_LIMIT = 128 };

/* No routine writes this value, so a copy is complete once it changes. No event is needed. */
enum { NOT_COPIED = INT32_MIN + 0x5a5a };

struct request {
    int64_t start, count; /* in the pool; a count of 0 where the request is free */
    struct saved_call saved;
    uintptr_t site;
    int64_t time;
    int ordinal;
};

static struct lock lock;
/* Mapped by us and only registered with the driver, so that it outlives any context. */
static volatile int32_t *pool;
static struct request requests[REQUEST_LIMIT];
static atomic_uint pending;
static unsigned high_water;

static bool pool_is_pinned(void)
{
    return pool && memory_at((const void *)pool).kind == MEMORY_PINNED;
}

void infos_prepare(void)
{
    lock_take(&lock);
    if (!pool)
        pool = pages_get(POOL_INTS * sizeof *pool);
    if (pool && !pool_is_pinned() && !capture_is_under_way())
        DRIVER(cuMemHostRegister, (void *)pool, POOL_INTS * sizeof *pool,
               CU_MEMHOSTREGISTER_PORTABLE);
    lock_release(&lock);
}

static bool is_free(int64_t start, int64_t count)
{
    for (const struct request *other = requests; other < requests + high_water; other++)
        if (other->count && start < other->start + other->count && other->start < start + count)
            return false;
    return start + count <= POOL_INTS;
}

static struct request *reserve(int64_t count)
{
    struct request *request = requests;
    while (request < requests + high_water && request->count)
        request++;
    int64_t start = 0;
    for (unsigned after = 0; !is_free(start, count) && after < high_water; after++)
        start = requests[after].start + requests[after].count;
    if (request == requests + REQUEST_LIMIT || !is_free(start, count))
        return NULL;
    high_water += request == requests + high_water;
    request->start = start;
    return request;
}

static void start_copy(const struct call *call, const void *on_device, int64_t count, void *stream)
{
    struct request *request = reserve(count);
    if (!request)
        return;
    for (int64_t i = 0; i < count; i++)
        pool[request->start + i] = NOT_COPIED;
    if (DRIVER(cuMemcpyDtoHAsync, (void *)(pool + request->start), (CUdeviceptr)on_device,
               (size_t)count * sizeof *pool, stream) != CUDA_SUCCESS)
        return;
    request->time = time_of_day();
    call_save(&request->saved, call);
    request->site = call_site_with_callers(call);
    DRIVER(cuCtxGetDevice, &request->ordinal);
    /* Last, in case a signal handler jumps out of the above. */
    pending++;
    request->count = count;
}

void infos_request(const struct call *call, const void *on_device, int64_t count, void *stream)
{
    /* A copy to pageable memory would synchronize, and cudaDeviceReset unpins the pool. */
    if (count < 1 || memory_at(on_device).kind < MEMORY_MANAGED || stream_is_off_limits(stream))
        return;
    lock_take(&lock);
    if (pool_is_pinned())
        start_copy(call, on_device, least(count, POOL_INTS), stream);
    lock_release(&lock);
}

bool infos_pending(void)
{
    return atomic_load_explicit(&pending, memory_order_relaxed);
}

static bool read_landed(const struct request *request, struct info *info)
{
    *info = (struct info){0};
    for (int64_t i = request->count - 1; i >= 0; i--) {
        int32_t value = pool[request->start + i];
        if (value == NOT_COPIED)
            return false;
        if (value)
            *info = (struct info){value, i, info->bad_count + 1};
    }
    return true;
}

static void describe(const struct request *request, struct info info, struct solver_call *call)
{
    call_save(&call->saved, &request->saved.call);
    call_site_backtrace(request->site, &call->backtrace);
    call->time = request->time;
    call->ordinal = request->ordinal;
    call->info = info;
}

bool infos_next_bad(struct solver_call *bad)
{
    bool found = false;
    lock_take(&lock);
    for (struct request *request = requests; request < requests + high_water && !found; request++) {
        struct info info;
        if (!request->count || !read_landed(request, &info))
            continue;
        found = info.value;
        if (found && !bad)
            break;
        request->count = 0;
        pending--;
        if (found)
            describe(request, info, bad);
    }
    lock_release(&lock);
    return found;
}

void infos_after_fork(void)
{
    /* A child of fork does not inherit pinned pages. */
    pool = NULL;
    for (unsigned i = 0; i < high_water; i++)
        requests[i].count = 0;
    pending = high_water = 0;
}
