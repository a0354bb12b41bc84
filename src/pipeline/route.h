/* What the pipeline needs to know of one real function, worked out once. */
#pragma once

#include "api/flops.h"
#include "api/launch.h"

/* How an observed call's arguments are read. */
union argument_form {
    struct flop_formula work;
    struct launch_form launch;
};

struct route {
    const struct function *function;
    void *real;
    const union argument_form *form; /* NULL where there is nothing to read */
    uint16_t function_index;
    uint8_t role, stream_word;
    bool traced, counted, observed;
};

/* All but its `real`. */
struct route route_describe(const struct function *function);

static inline struct call route_call(const struct route *route, uint64_t *frame)
{
    return (struct call){route->function, route->real, frame, route->role, 0, NULL};
}

static inline void *route_stream(const struct route *route, const uint64_t *frame)
{
    return route->stream_word ? (void *)(uintptr_t)frame[route->stream_word] : NULL;
}

void pipeline_run(uint64_t *frame, const struct route *route);
