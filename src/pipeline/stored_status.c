/* Some functions return a number or nothing, and not a status. Their library may store one. */
#include "pipeline/hooks.h"
#include "state/guard.h"

static unsigned wants(const struct function *function)
{
    return function->role >= ROLE_NO_STATUS ? IN_PROGRAM | IN_NESTED_CALLS : 0;
}

static void ask_library(void *call)
{
    library_of(((struct call *)call)->function)->read_stored_status(call);
}

static void correct_status(struct interception *it)
{
    struct call *call = &it->call;
    if (call->role != ROLE_CLEARS_STATUS && !call->injected)
        call->status = 0;
    if (call->role != ROLE_NO_STATUS)
        run_guarded(ON_CALLERS_STACK, it->thread, ask_library, call);
}

const struct hook stored_status_hook = {.wants = wants, .after = correct_status};
