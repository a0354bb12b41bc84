#include "pipeline/legacy.h"

#include "loader/driver.h"
#include "loader/objects.h"
#include "util/registry.h"

#include <errno.h>

/* cuBLAS keeps one for each context. */
static struct registry owed = REGISTRY(int, 64);

static const void *context_key(void)
{
    CUcontext context = NULL;
    DRIVER(cuCtxGetCurrent, &context);
    return context ? (const void *)context : &owed;
}

void legacy_owe_status(int status)
{
    int saved_errno = errno;
    registry_put(&owed, context_key(), &status);
    errno = saved_errno;
}

int legacy_take_status(const struct call *call)
{
    int (*get_error)(void) = sibling_symbol(call->real, "cublasGetError");
    int status = get_error ? get_error() : 0;
    legacy_owe_status(status);
    return status;
}

void legacy_repay_status(const struct call *call)
{
    int status = 0;
    if (!(int)call->frame[FRAME_RESULT] && registry_get(&owed, context_key(), &status))
        call->frame[FRAME_RESULT] = (uint64_t)status;
    legacy_owe_status(0);
}
