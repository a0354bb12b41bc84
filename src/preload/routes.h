/* From a stub to the real function behind it. */
#pragma once

#include "api/roles.h"
#include "base/macros.h"
#include "decode/launch.h"
#include "decode/work.h"
#include "preload/entry.h"

#include <stdatomic.h>

/* How an observed call's arguments are read. */
union argument_form {
    struct work_formula work;
    struct launch_form launch;
};

/* All that a healthy call needs to know, in one cache line. */
struct route {
    _Alignas(ROUTE_SIZE) const void *entry; /* a label of the express lanes, as are the next two */
    const void *outer_lane, *inner_lane;
    const struct function *function;
    void *real;
    const union argument_form *form; /* NULL where there is nothing to read */
    int32_t thread_offset;           /* of lanes_thread in thread-local storage */
    uint16_t slot, function_index;
    uint8_t role;
    uint8_t kernel_word, stream_word; /* in the frame; 0 for an argument that it lacks */
    bool traced, counted, observed;
};

/* Two copies of a library can share a process, so an export has a route for each calling object. */
struct binding {
    struct route route;
    uintptr_t callers_start;
    atomic_uintptr_t callers_size; /* 0 once either end has been unloaded */
    struct binding *next;
};

extern _Atomic(struct binding *) bindings[EXPORT_SLOTS];
extern struct route thunk_routes[THUNK_SLOTS];

/* All but its `real` and its `slot`. */
struct route route_describe(const struct function *function);

/* For an export. NULL where no loaded object defines the function. */
const struct route *route_make(unsigned slot, uintptr_t caller);

static inline const struct route *route_find(unsigned slot, uintptr_t caller)
{
    if (slot >= EXPORT_SLOTS)
        return &thunk_routes[slot - EXPORT_SLOTS];
    for (const struct binding *binding = bindings[slot]; binding; binding = binding->next) {
        uintptr_t size = binding->callers_size;
        if (caller - binding->callers_start < size)
            return &binding->route;
    }
    return route_make(slot, caller);
}

static inline struct call route_call(const struct route *route, uint64_t *frame)
{
    return (struct call){route->function, route->real, frame, route->role, 0, NULL};
}

static inline void *route_stream(const struct route *route, const uint64_t *frame)
{
    return route->stream_word ? (void *)(uintptr_t)frame[route->stream_word] : NULL;
}

/* A stub for this very function. `real` itself where it is already ours, or none is left. */
void *route_wrap(const struct function *function, void *real);

unsigned thunks_left(void);

/* The function behind an address, where that is a thunk. */
const void *route_unwrap(const void *address);

void routes_after_dlclose(void);
