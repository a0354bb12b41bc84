#include "pipeline/solver_info.h"

#include "pipeline/failure.h"
#include "pipeline/hooks.h"
#include "state/guard.h"
#include "state/stream.h"
#include "util/numbers.h"

#include <time.h>

enum { EXIT_WAIT_MS = 100 };

static void request_info(void *argument)
{
    const struct call *call = argument;
    const void *info = call_pointer(call, "info devInfo d_info infoArray");
    void *stream;
    /* With a size of 0, a routine may not write `info`. */
    if (least(call_integer(call, "m", 1), call_integer(call, "n", 1)) > 0 &&
        call_stream_unchecked(call, &stream))
        infos_request(call, info, call_integer(call, "batchSize", 1), stream);
}

static void report_arrivals(void *unused)
{
    (void)unused;
    struct solver_call past;
    struct facts facts;
    while (infos_next_bad(&past)) {
        facts_of_past_call(&facts, &past);
        diagnose_at(AFTER_INFO, &facts);
    }
}

static void wait_for_arrivals(void *unused)
{
    report_arrivals(unused);
    for (int waited = 0; waited < EXIT_WAIT_MS && infos_pending(); waited++) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        report_arrivals(unused);
    }
}

static void take_good_arrivals(void *any_bad)
{
    *(bool *)any_bad = infos_next_bad(NULL);
}

/* A healthy program stays on its own stack, where any garbage collector can stop it. */
static void collect(struct thread *thread)
{
    bool any_bad = false;
    if (infos_pending())
        run_guarded(ON_CALLERS_STACK, thread, take_good_arrivals, &any_bad);
    if (any_bad)
        run_on_private_stack(thread, report_arrivals, NULL);
}

static void prepare(void *unused)
{
    (void)unused;
    infos_prepare();
}

static unsigned wants(const struct function *function)
{
    const struct handle_type *type = handle_type_of(function);
    if (function->role == ROLE_HANDLE_CREATE && type->bound_to_context && type->get_stream)
        return IN_PROGRAM | IN_NESTED_CALLS;
    return function->role == ROLE_SOLVE || role_is_sync(function->role) ? IN_PROGRAM : 0;
}

static void after(struct interception *it)
{
    if (it->call.status)
        return;
    if (it->call.role == ROLE_HANDLE_CREATE)
        run_with_driver(it->thread, prepare, NULL);
    else
        collect(it->thread);
    if (it->call.role == ROLE_SOLVE)
        run_guarded(ASKS_DRIVER | ON_CALLERS_STACK, it->thread, request_info, &it->call);
}

const struct hook solver_info_hook = {.wants = wants, .after = after};

void solver_info_finish(struct thread *thread)
{
    if (infos_pending())
        run_guarded(AT_PROCESS_END, thread, wait_for_arrivals, NULL);
}
