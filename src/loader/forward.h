#pragma once

#include "api/call.h"

/* Calls `function` with the arguments in `frame`, and leaves its result there. */
void forward(uint64_t *frame, void *function, unsigned stack_words);

static inline void call_forward(struct call *call)
{
    forward(call->frame, call->real, call->function->stack_words);
    call->status = (int)call->frame[FRAME_RESULT];
}
