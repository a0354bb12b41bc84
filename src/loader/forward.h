/* Calls a function whose signature is known only from the table, with the arguments in a frame. */
#pragma once

#include "api/call.h"

struct callee {
    const struct function *function;
    void *real;
};

/* Returns what the function left in the integer result register. */
typedef uint64_t forwarder(uint64_t *frame, const struct callee *callee);

forwarder *forwarder_for(const struct function *function);

static inline void call_forward(struct call *call)
{
    call->frame[FRAME_RESULT] =
        forwarder_for(call->function)(call->frame, &(struct callee){call->function, call->real});
    call->status = (int)call->frame[FRAME_RESULT];
}
