/* The way into the rewrite layer. All but `attempt_is_due` run aside, with capture relaxed. */
#pragma once

#include "api/fix.h"
#include "api/injection.h"
#include "api/problem.h"

struct attempt {
    struct call *call;
    const char *allowed;
    struct injections *injections;
    /* Whether the caller expects this failure, and recovers by itself. */
    bool (*is_probe)(const struct call *call, const struct problem *problem);
    bool returned; /* the call has been made */

    struct fix fix;
    bool tried;   /* the call was doomed, and no later attempt should follow */
    bool settled; /* `call->status` is now what the program gets */
};

bool has_rewrites(const struct function *function);

/* Cheap, and on the caller's stack: whether there may be anything to repair. */
bool attempt_is_due(const struct call *call, bool returned);

void attempt_repair(struct attempt *attempt);

/* Loads the helper kernels into the current context. That waits for the whole GPU, which a repair
 * must not do, and so is done when the program makes a handle. */
void attempt_prepare(void);

struct suggestion {
    const struct rewrite *rewrite;
    bool sure;
};

/* Without --fix: the rewrite that would be tried on a call that has returned. Changes nothing. */
bool attempt_suggest(const struct call *call, struct suggestion *suggestion);
