/* What can still be learned once a fault has killed the context. */
#pragma once

#include "decode/pointers.h"

enum { RECENT_SHOWN = 6 };

struct fault_context {
    int error;             /* the sticky CUresult, or 0 where the context lives */
    const char *assertion; /* as the driver printed it, or empty */
    unsigned recent_count;
    struct phrase recent[RECENT_SHOWN]; /* kernels and calls, latest first, each once */
    struct bad_pointer suspect;         /* a recent call that was given a wrong pointer */
    struct phrase suspect_place;        /* its file and line, or empty */
};

bool error_is_sticky(int result);
void fault_context_gather(int error, const struct device *device,
                          struct fault_context *fault_context);
