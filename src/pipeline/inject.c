/* --inject: fails a call without making it. */
#include "pipeline/hooks.h"
#include "pipeline/settings.h"

#include <errno.h>

static unsigned wants(const struct function *function)
{
    (void)function;
    return settings.injections.count ? IN_PROGRAM | IN_NESTED_CALLS : 0;
}

static void inject(struct interception *it)
{
    struct call *call = &it->call;
    int saved_errno = errno;
    const struct injection *injection =
        it->answered ? NULL : injections_fire(&settings.injections, call, &call->status);
    errno = saved_errno;
    if (!injection)
        return;
    call->injected = injection->spec;
    call_set_result(call, call->role == ROLE_STORES_STATUS ? 0 : call->status);
    it->answered = true;
}

const struct hook inject_hook = {.wants = wants, .before = inject};
