/* What a function does. Column 3 of signatures.txt gives each a role and flags, in lower case. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum role {
    ROLE_OTHER,
    ROLE_PROBE, /* a question whose answer may be no */

    /* These put work on the GPU, which may fault later. */
    ROLE_COMPUTE,
    ROLE_LAUNCH,
    ROLE_GRAPH_LAUNCH,
    ROLE_SOLVE, /* leaves `info` on the device */

    ROLE_ALLOCATE,
    ROLE_SYNC,
    ROLE_STREAM_SYNC, /* for all of one stream's work */
    ROLE_POLL,
    ROLE_CONTEXT_SYNC,
    ROLE_PROC_ADDRESS,
    ROLE_CONTEXT_END,
    ROLE_MODULE_LOAD,
    ROLE_KERNEL_LOOKUP,
    ROLE_HANDLE_CREATE,
    ROLE_HANDLE_DESTROY,
    ROLE_POINTER_MODE,
    ROLE_CAPTURE_BEGIN,
    ROLE_CAPTURE_END,
    ROLE_WORKSPACE_QUERY,
    ROLE_NO_STATUS,
    ROLE_STORES_STATUS, /* returns no status, and leaves one for the next role to read */
    ROLE_READS_STATUS,
    ROLE_CLEARS_STATUS,
};

/* Sets of roles, by which a rule or a rewrite says what it applies to. */
#define CALLS(role) (UINT64_C(1) << (role))
#define ANY_CALL UINT64_MAX
#define LAUNCHES CALLS(ROLE_LAUNCH)
#define QUERIES CALLS(ROLE_WORKSPACE_QUERY)
#define ROUTINES (CALLS(ROLE_COMPUTE) | CALLS(ROLE_SOLVE))

enum function_flags {
    FLAG_PER_THREAD_STREAM = 1, /* its NULL stream is the calling thread's default stream */
    FLAG_COOPERATIVE = 2,
    FLAG_HOST_OPERANDS = 4, /* takes its matrices wherever they are */
    FLAG_MAY_LAUNCH = 8,    /* despite its role, so --check synchronizes around it */
    FLAG_REPRODUCIBLE = 16, /* its log record has what `cuwhy repro` needs */
};

static inline bool role_uses_gpu(enum role role)
{
    return role >= ROLE_COMPUTE && role <= ROLE_SOLVE;
}

static inline bool role_is_sync(enum role role)
{
    return role >= ROLE_SYNC && role <= ROLE_CONTEXT_SYNC;
}

/* Whether there is more to do even when the call succeeds. */
static inline bool role_is_tracked(enum role role)
{
    return role >= ROLE_SOLVE;
}
