/* --inject: GLOB:status=N[:if=ARG OP VALUE]...[:when=N[+]], several separated by semicolons. */
#pragma once

#include "api/call.h"
#include "util/options.h"

#include <stdatomic.h>

enum { INJECTION_LIMIT = 16 };

struct condition {
    char argument[64], value[64];
    int axis;                 /* of a dim3, or -1 */
    bool less, same, greater; /* which results of the comparison satisfy it */
};

struct injection {
    char spec[512], glob[LONGEST_GLOB + 1], status[64];
    struct condition conditions[4];
    unsigned condition_count;
    uint64_t when; /* 0 for every match */
    bool and_later;
    uint8_t applies_to[FUNCTION_COUNT / 8 + 1];
    atomic_uint_fast64_t matches;
};

struct injections {
    unsigned count;
    struct injection list[INJECTION_LIMIT];
};

/* False, with the reason in `problem`, also for a spec that could never fire. */
bool injections_parse(const char *specs, struct injections *injections, struct text *problem);

/* The injection that fails this call, if any, and the status to fail it with. */
const struct injection *injections_fire(struct injections *injections, const struct call *call,
                                        int *status);
