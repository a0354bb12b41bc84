#include "preload/express.h"

#include "base/names.h"
#include "log/metrics.h"
#include "log/writer.h"
#include "preload/routes.h"
#include "preload/settings.h"
#include "state/thread.h"

#include <stddef.h>

#define AT(offset, type, field) _Static_assert((offset) == offsetof(struct type, field), #offset)

AT(THREAD_DEPTH, thread, depth);
AT(THREAD_BUSY, thread, busy);
AT(THREAD_CALLS, thread, calls);
AT(THREAD_OUTER, thread, outer);
AT(THREAD_DEVICE_MODE_HANDLE, thread, device_mode_handle);
AT(THREAD_RECENT_COUNT, thread, recent_count);
AT(THREAD_SOLO_SINCE, thread, solo_since);
AT(THREAD_OUTER + 8, thread, evidence.failure_count);
AT(THREAD_LAUNCHES, thread, evidence.launches);
AT(THREAD_KERNEL, thread, evidence.kernel);
AT(THREAD_COUNTERS, thread, counters);
AT(THREAD_RECENT, thread, recent);
AT(THREAD_RECENT_FRAMES, thread, recent_frames);
AT(RECENT_FUNCTION, recent_slot, function);
AT(RECENT_STREAM, recent_slot, stream);
AT(RECENT_FUNCTION + ROUTE_REAL - ROUTE_FUNCTION, recent_slot, real);
AT(RECENT_TIME, recent_slot, time);
AT(RECENT_KERNEL, recent_slot, kernel);
AT(RECENT_KERNEL, recent_slot, device_mode_handle);
AT(ROUTE_ENTRY, route, entry);
AT(ROUTE_OUTER_LANE, route, outer_lane);
AT(ROUTE_INNER_LANE, route, inner_lane);
AT(ROUTE_FUNCTION, route, function);
AT(ROUTE_REAL, route, real);
AT(ROUTE_THREAD_OFFSET, route, thread_offset);
AT(ROUTE_SLOT, route, slot);
AT(ROUTE_FUNCTION_INDEX, route, function_index);
AT(ROUTE_KERNEL_WORD, route, kernel_word);
AT(ROUTE_STREAM_WORD, route, stream_word);
AT(0, binding, route);
AT(BINDING_CALLERS_START, binding, callers_start);
AT(BINDING_CALLERS_SIZE, binding, callers_size);
AT(BINDING_NEXT, binding, next);
AT(0, call_counters, of[0].calls);
AT(1 << COUNTER_SHIFT, call_counters, of[1].calls);
AT(FUNCTION_LIBRARY, function, library);
_Static_assert(sizeof(struct route) == ROUTE_SIZE &&
                   sizeof(struct recent_slot) == 1 << RECENT_SHIFT &&
                   FRAME_LIMIT * sizeof(uint64_t) == 10 << RECENT_SHIFT &&
                   RECENT_SLOTS == RECENT_MASK + 1 && FIRST_RUNTIME_LIBRARY == LIBRARY_CUDART &&
                   WRITER_IS_ABSENT == WRITER_ABSENT,
               "the lanes know these too");

struct lane {
    int32_t entry, body; /* as distances from themselves */
    uint8_t kind, watch, pairs;
};

extern const struct lane express_lanes[], express_lanes_end[];
extern const int32_t direct_thunk_entries[DIRECT_THUNKS];
extern const char express_any[], express_declined[];

static const void *label_at(const int32_t *distance)
{
    return (const char *)distance + *distance;
}

static bool has_float_arguments(const struct function *function)
{
    FOR_EACH_PARAMETER (parameter, function)
        if (parameter->word < FRAME_INTEGERS)
            return true;
    return false;
}

/* The same in every thread. The copy in a route spares a lane the page that this is read from. */
static int32_t thread_offset(void)
{
    intptr_t offset;
    __asm__("mov lanes_thread@gottpoff(%%rip), %0" : "=r"(offset));
    return (int32_t)offset;
}

static const struct lane *lane_for(const struct route *route, int kind)
{
    int watch = route->traced ? WATCH_TRACE : route->observed ? WATCH_METRICS : WATCH_NOTHING;
    for (const struct lane *lane = express_lanes; lane < express_lanes_end; lane++)
        if (lane->kind == kind && lane->pairs == (route->function->stack_words + 1) / 2 &&
            (lane->watch == watch || kind == LANE_INNER))
            return lane;
    return NULL;
}

/* cuBLAS asks at every launch, for kernels whose names no finding needs. */
static bool is_routine_lookup(const struct route *route)
{
    return equal(function_name(route->function), "cuKernelGetFunction");
}

static const struct lane *outer_lane_for(const struct route *route)
{
    if (route->role == ROLE_LAUNCH && route->function->library != LIBRARY_CUDA)
        return lane_for(route, LANE_RUNTIME_LAUNCH);
    if (route->role == ROLE_LAUNCH)
        return route->kernel_word ? lane_for(route, LANE_DRIVER_LAUNCH) : NULL;
    if (role_is_wait(route->role) || route->role == ROLE_POINTER_MODE || is_routine_lookup(route))
        return lane_for(route, LANE_FOLLOWED);
    if (role_is_followed(route->role))
        return NULL;
    return lane_for(route, role_uses_gpu(route->role) ? LANE_KEPT : LANE_PLAIN);
}

static const struct lane *inner_lane_for(const struct route *route)
{
    if (route->role == ROLE_LAUNCH)
        return route->kernel_word ? lane_for(route, LANE_INNER_LAUNCH) : NULL;
    if (is_routine_lookup(route))
        return lane_for(route, LANE_INNER_LOOKUP);
    return role_is_followed(route->role) ? NULL : lane_for(route, LANE_INNER);
}

void express_plan(struct route *route)
{
    route->entry = route->outer_lane = route->inner_lane = express_declined;
    route->thread_offset = thread_offset();
    if (settings.intervenes || has_float_arguments(route->function))
        return;
    const struct lane *outer = settings.flight ? NULL : outer_lane_for(route),
                      *inner = inner_lane_for(route);
    if (inner) {
        route->inner_lane = label_at(&inner->body);
        route->entry = express_any;
    }
    if (outer) {
        bool mostly_inner = inner && inner->kind != LANE_INNER;
        route->outer_lane = label_at(&outer->body);
        route->entry = label_at(mostly_inner ? &inner->entry : &outer->entry);
    }
}

bool express_thunk_suits(unsigned thunk, const struct route *route)
{
    return label_at(&direct_thunk_entries[thunk]) == route->entry;
}
