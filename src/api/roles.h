/* What a function does, which its signature cannot say. */
#pragma once

#include "api/table.h"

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
    ROLE_LEGACY_BLAS, /* returns no status: cublasGetError holds it */
    ROLE_LEGACY_ERROR,
    ROLE_LEGACY_SHUTDOWN,
};

enum role function_role(const struct function *function);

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
