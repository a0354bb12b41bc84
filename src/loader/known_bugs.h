/* Bugs of single releases. Rules name them, and repairs keep clear of them. Each library lists its
 * own, from the Known Issues and Resolved Issues of NVIDIA's CUDA Toolkit release notes. Versions
 * are the library's own. Where the notes give no first affected release, a row starts at the major
 * version that has the fix. */
#pragma once

#include "api/problem.h"

enum bug_effect {
    BUG_FAILS_CALL = 1,
    BUG_DOES_HARM = 2, /* wrong results or a crash */
    /* The same, but the condition is wider than the bug: enough to avoid it, and not to warn. */
    BUG_MAY_DO_HARM = 4,
};

struct bug {
    int64_t first, fixed;  /* the first release with it, and the first without */
    int first_sm, last_sm; /* both 0 for any GPU */
    const char *functions;
    bool (*condition)(const struct call *call, const struct problem *problem);
    enum bug_effect effect;
    const char *description, *source;
};

/* Whether any bug concerns this function, which spares decoding the calls of the others. */
bool function_has_known_bugs(const struct function *function);
/* The first bug with one of these effects that the call meets on this GPU, or NULL. */
const struct bug *known_bug_met(const struct call *call, const struct problem *problem, int sm,
                                unsigned effects);

/* Of the library that holds `function`. It reads the file system, so ask it last. */
bool release_is_between(enum library library, const void *function, int64_t first, int64_t fixed);

/* A condition that bugs of several libraries have. */
bool matrix_past_32_bits(const struct call *call, const struct problem *problem);
