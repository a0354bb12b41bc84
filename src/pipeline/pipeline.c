/* The one way of every wrapped call: check, inject, forward, repair, follow, observe, diagnose. */
#include "api/library.h"
#include "loader/forward.h"
#include "pipeline/check.h"
#include "pipeline/failure.h"
#include "pipeline/fix.h"
#include "pipeline/observe.h"
#include "pipeline/route.h"
#include "pipeline/settings.h"
#include "pipeline/tracking.h"
#include "pipeline/watcher.h"
#include "state/recent.h"

#include <cuda.h>
#include <errno.h>
#include <string.h>

static bool inject(struct call *call)
{
    int saved_errno = errno;
    const struct injection *injection = injections_fire(&settings.injections, call, &call->status);
    errno = saved_errno;
    if (!injection)
        return false;
    call->injected = injection->spec;
    call_set_result(call, call->role == ROLE_STORES_STATUS ? 0 : call->status);

    return true;
}

static bool is_failure(const struct call *call)
{
    return call->status && !(call->role == ROLE_POLL && call->status == CUDA_ERROR_NOT_READY);
}

static COLD void keep_nested_failure(struct thread *thread, const struct call *call)
{
    call_save(&thread->nested.failures[thread->nested.failure_count++ % INNER_LIMIT], call);
    if (call->role != ROLE_LAUNCH)
        return;
    thread->nested.launches--;
    if (library_of(thread->outer)->keeps_launch_errors)
        thread->swallowed = (struct swallowed_failure){thread->outer, call->status};
}

static inline void make(struct thread *thread, struct call *call, bool may_inject)
{
    thread->depth++;
    if (!(may_inject && inject(call)))
        call_forward(call);
    thread->depth--;
}

/* `seen` is NULL for a call that is not observed, and `tried` for one that no repair touched. */
static inline void conclude(struct thread *thread, const struct route *route, struct call *call,
                            const struct observation *seen, const struct fix *tried)
{
    if (thread->depth == 0 && role_uses_gpu(call->role) &&
        (!call->status || thread->nested.launches))
        recent_note(thread, call, route_stream(route, call->frame));
    bool eventful = UNLIKELY(call->status || role_is_tracked(call->role));
    if (eventful)
        track(thread, route, call);
    if (seen)
        observe_after(thread, route, call, seen, is_failure(call));
    if (eventful && thread->depth == 0)
        is_failure(call) ? diagnose_failure(thread, call, tried)
                         : diagnose_success(thread, call, tried && tried->done);
    else if (eventful && is_failure(call))
        keep_nested_failure(thread, call);
}

static __attribute__((noinline)) void intervene(struct thread *thread, const struct route *route,
                                                struct call *call, const struct observation *seen)
{
    struct check check = {0};
    struct attempt attempt = {0};
    if (settings.check && thread->depth == 0)
        check_before(thread, call, &check);
    if (!*settings.rewrites.text || !repair_before(thread, call, &attempt)) {
        make(thread, call, true);
        if (*settings.rewrites.text)
            repair_after(thread, &attempt);
    }
    conclude(thread, route, call, seen, attempt.tried ? &attempt.fix : NULL);
    check_after(thread, &check);
    if (settings.in_go && thread->depth == 0)
        watcher_after_call(thread);
}

/* Nor is the end of a context, which every runtime brings about at exit, in any state. */
static COLD void end_context(struct call *call)
{
    forward(call->frame, call->real, call->function->stack_words);
    if (*settings.rewrites.text && (int)call->frame[FRAME_RESULT] == CUDA_SUCCESS)
        repair_after_context_end();
}

void pipeline_run(uint64_t *frame, const struct route *route)
{
    struct call call = route_call(route, frame);
    if (UNLIKELY(call.role == ROLE_CONTEXT_END)) {
        end_context(&call);
        return;
    }
    struct thread *thread = UNLIKELY(!this_thread) ? thread_register() : this_thread;
    if (UNLIKELY(!thread || thread->busy)) {
        forward(frame, call.real, call.function->stack_words);
        return;
    }

    if (thread->depth == 0) {
        thread_count_call(thread);
        thread->outer = call.function;
        thread->nested.failure_count = thread->nested.launches = 0;
        thread->nested.kernel = NULL;
    } else if (call.role == ROLE_LAUNCH) {
        thread->nested.launches++;
        if (call.function->library == LIBRARY_CUDA)
            thread->nested.kernel = launched_handle(&call);
    }
    struct observation observation,
        *seen = route->observed && thread->depth == 0 ? &observation : NULL;
    if (seen)
        observe_before(thread, route, &call, seen);
    if (UNLIKELY(settings.intervenes)) {
        intervene(thread, route, &call, seen);
        return;
    }
    make(thread, &call, false);
    conclude(thread, route, &call, seen, NULL);
}
