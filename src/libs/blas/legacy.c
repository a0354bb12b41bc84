#include "libs/blas/legacy.h"

#include "loader/driver.h"
#include "loader/objects.h"
#include "util/registry.h"

/* cuBLAS stores one status for each context. */
static struct registry saved_statuses = REGISTRY(int, 64);

static const void *context_key(void)
{
    CUcontext context = NULL;
    DRIVER(cuCtxGetCurrent, &context);
    return context ? (const void *)context : &saved_statuses;
}

static void owe_status(int status)
{
    registry_put(&saved_statuses, context_key(), &status);
}

static void repay_status(const struct call *call)
{
    int status = 0;
    if (!(int)call->frame[FRAME_RESULT] && registry_get(&saved_statuses, context_key(), &status))
        call->frame[FRAME_RESULT] = (uint64_t)status;
    owe_status(0);
}

void legacy_read_status(struct call *call)
{
    if (call->role == ROLE_READS_STATUS) {
        repay_status(call);
    } else if (call->role == ROLE_STORES_STATUS) {
        int (*get_error)(void) = sibling_symbol(call->real, "cublasGetError");
        if (!call->injected)
            call->status = get_error ? get_error() : 0;
        owe_status(call->status);
    } else if (!call->status) {
        owe_status(0);
    }
}
