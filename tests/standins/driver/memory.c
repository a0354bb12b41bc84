// "Device memory": host mappings, kept in a registry that is sorted by address.
#include "driver.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// On a GPU a small overrun lands in the rest of a 2 MiB page and goes unnoticed.
enum { SLACK = 2 << 20 };

static struct allocation *registry;
static size_t count, capacity;
static size_t pinned_bytes;

static size_t first_above(CUdeviceptr address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (registry[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct allocation *find_allocation(CUdeviceptr address)
{
    size_t above = first_above(address);
    if (above == 0)
        return NULL;
    const struct allocation *candidate = &registry[above - 1];
    return address - candidate->start < candidate->size ? candidate : NULL;
}

// Pinned memory has a budget of its own, as large as a GPU's, so that it can run out too.
static size_t *bytes_in_use(enum place place, CUcontext context)
{
    return place == PINNED ? &pinned_bytes : &context->used_bytes;
}

static CUresult make_room(void)
{
    if (count < capacity)
        return CUDA_SUCCESS;
    struct allocation *grown = reallocarray(registry, 2 * capacity + 16, sizeof *registry);
    REQUIRE(grown, CUDA_ERROR_OUT_OF_MEMORY);
    registry = grown;
    capacity = 2 * capacity + 16;
    return CUDA_SUCCESS;
}

static void insert(struct allocation allocation)
{
    *bytes_in_use(allocation.place, allocation.context) += allocation.size;
    size_t slot = first_above(allocation.start);
    memmove(&registry[slot + 1], &registry[slot], (count++ - slot) * sizeof *registry);
    registry[slot] = allocation;
}

CUresult allocate(CUdeviceptr *address, struct allocation wanted)
{
    size_t size = wanted.size;
    REQUIRE_VALUE(address && size > 0);
    size_t *used = bytes_in_use(wanted.place, wanted.context);
    REQUIRE(size <= gpu.memory - *used, CUDA_ERROR_OUT_OF_MEMORY);
    TRY(make_room());
    void *memory = mmap(NULL, size + SLACK, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(memory != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    // A huge page for each small allocation would fill the host.
    madvise(memory, size + SLACK, MADV_NOHUGEPAGE);
    *address = wanted.start = (uintptr_t)memory;
    insert(wanted);
    return CUDA_SUCCESS;
}

static void release_slot(size_t slot)
{
    struct allocation *allocation = &registry[slot];
    *bytes_in_use(allocation->place, allocation->context) -= allocation->size;
    if (allocation->pool)
        return_to_pool(allocation);
    if (!allocation->borrowed)
        munmap(as_pointer(allocation->start), allocation->size + SLACK);
    memmove(allocation, allocation + 1, (--count - slot) * sizeof *registry);
}

CUresult release(CUdeviceptr address, bool pinned)
{
    if (!address)
        return CUDA_SUCCESS;
    const struct allocation *found = find_allocation(address);
    REQUIRE_VALUE(found && found->start == address && (found->place == PINNED) == pinned);
    release_slot((size_t)(found - registry));
    return CUDA_SUCCESS;
}

// A pool's memory outlives the context.
void free_allocations_of(CUcontext context)
{
    for (size_t slot = count; slot-- > 0;)
        if (registry[slot].context == context && !registry[slot].pool)
            release_slot(slot);
}

static CUresult allocate_now(CUdeviceptr *address, size_t size, enum place place)
{
    ENTER_CONTEXT();
    TRY(check_unsafe_call());
    return allocate(
        address, (struct allocation){.size = size, .context = current_context(), .place = place});
}

static CUresult release_now(CUdeviceptr address, bool pinned)
{
    ENTER_CONTEXT();
    TRY(check_unsafe_call());
    return release(address, pinned);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
    return allocate_now(address, size, ON_DEVICE);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    ENTER();
    REQUIRE_VALUE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    return allocate_now(address, size, MANAGED);
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    ENTER_CONTEXT();
    const unsigned known =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
    REQUIRE_VALUE(pointer && !(flags & ~known));
    CUdeviceptr address = 0;
    if (size > 0)
        TRY(allocate_now(&address, size, PINNED));
    *pointer = as_pointer(address);
    return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void *pointer, size_t size, unsigned flags)
{
    ENTER_CONTEXT();
    TRY(check_unsafe_call());
    REQUIRE_VALUE(pointer && size > 0 &&
                  flags <= (CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
    REQUIRE(!find_allocation((uintptr_t)pointer), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    REQUIRE(size <= gpu.memory - pinned_bytes, CUDA_ERROR_OUT_OF_MEMORY);
    TRY(make_room());
    insert(
        (struct allocation){(uintptr_t)pointer, size, current_context(), PINNED, .borrowed = true});
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *pointer, unsigned flags)
{
    ENTER_CONTEXT();
    REQUIRE_VALUE(address && !flags && find_allocation((uintptr_t)pointer));
    *address = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void **pointer, size_t size)
{
    return cuMemHostAlloc(pointer, size, 0);
}

CUresult cuMemFree(CUdeviceptr address)
{
    return address ? waited(release_now(address, false)) : release_now(address, false);
}

CUresult cuMemFreeHost(void *pointer)
{
    return release_now((uintptr_t)pointer, true);
}

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    ENTER_CONTEXT();
    if (free_bytes)
        *free_bytes = gpu.memory - current_context()->used_bytes;
    if (total_bytes)
        *total_bytes = gpu.memory;
    return CUDA_SUCCESS;
}
