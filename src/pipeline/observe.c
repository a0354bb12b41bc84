#include "pipeline/observe.h"

#include "diagnose/facts.h"
#include "output/console.h"
#include "output/flight.h"
#include "output/metrics.h"
#include "output/sink.h"
#include "output/trace.h"
#include "output/trace_ring.h"
#include "output/writer.h"
#include "pipeline/settings.h"
#include "state/capture.h"
#include "state/guard.h"
#include "util/clock.h"
#include "util/numbers.h"
#include "util/signals.h"
#include "util/ticks.h"

struct job {
    const struct call *call;
    struct traced *traced;
};

static void prepare_flight(void *thread)
{
    flight_prepare(thread);
}

static void join_metrics(void *thread)
{
    metrics_join(thread);
    writer_wake();
}

static inline void count(struct thread *thread, const struct route *route, double flops)
{
    if (UNLIKELY(!thread->counters || writer_is_absent()))
        run_on_private_stack(thread, join_metrics, thread);
    struct call_counters *counters = thread->counters;
    if (counters)
        metrics_count_call(counters, route->function_index, flops);
}

/* cuBLASLt's getters may call its own exports, and those calls are not the program's. */
static inline double flops_of(struct thread *thread, const struct route *route,
                              const struct call *call, struct matmul_shape *shape)
{
    if (call->status || !route->form || route->role == ROLE_LAUNCH)
        return 0;
    thread->depth++;
    double flops = count_flops(&route->form->work, call, shape);
    thread->depth--;
    return flops;
}

/* A handler that calls exit would otherwise find the log's locks taken, and leave no summary. */
static COLD void with_signals_held(void (*work)(void *), struct thread *thread)
{
    sigset_t before;
    signals_block(INTERRUPT_SIGNALS, &before);
    run_on_private_stack(thread, work, thread);
    signals_restore(&before);
}

static void make_room(void *thread)
{
    trace_make_room(thread);
}

static void drain(void *thread)
{
    trace_drain(thread);
    if (sink_has_backlog())
        writer_wake();
}

static void wake_writer(void *unused)
{
    (void)unused;
    writer_wake();
}

struct naming {
    const struct call *launch;
    const void *handle;
    bool accepted;
    const struct kernel_fields *fields;
};

static void learn_kernel(void *argument)
{
    struct naming *naming = argument;
    naming->fields =
        kernel_fields_learn(this_thread, naming->launch, naming->handle, naming->accepted);
}

static inline const struct kernel_fields *
kernel_of(struct thread *thread, const struct route *route, const struct call *call, bool accepted)
{
    if (call->role != ROLE_LAUNCH)
        return NULL;
    const void *handle = argument_pointer(call, route->form->launch.kernel);
    struct naming naming = {call, handle, accepted, kernel_fields_known(thread, handle)};
    if (UNLIKELY(!naming.fields))
        run_on_private_stack(thread, learn_kernel, &naming);
    return naming.fields;
}

static void ask_about_capture(void *argument)
{
    const struct job *job = argument;
    job->traced->captured = call_is_captured(job->call);
}

static void print_call(void *call)
{
    struct facts facts;
    facts_begin(&facts, call, this_thread);
    console_traced_call(&facts);
}

/* At random, since a program's calls repeat with periods of their own. */
static bool is_sampled(struct thread *thread)
{
    if (LIKELY(trace_sampling == 1))
        return true;
    uint64_t dice = hash_mix(hash_mix(0, ++thread->dice), (uint64_t)thread->tid);
    return dice % trace_sampling == 0;
}

bool observe_samples(struct thread *thread, const struct route *route)
{
    return route->traced && is_sampled(thread);
}

void observe_before(struct thread *thread, const struct route *route, const struct call *call,
                    struct observation *seen)
{
    seen->traced = observe_samples(thread, route);
    if (settings.flight) {
        if (UNLIKELY(!flight_is_ready(thread)))
            run_on_private_stack(thread, prepare_flight, thread);
        flight_begin_call(thread, call, time_of_day(), kernel_of(thread, route, call, false));
    }
    seen->began = seen->traced ? processor_time() : 0;
}

static inline void push(struct thread *thread, const struct call *call, struct traced *traced)
{
    enum { TRIES = 100 };
    enum trace_need need;
    if (UNLIKELY(capture_is_under_way()))
        run_on_private_stack(thread, ask_about_capture, &(struct job){call, traced});
    /* Another thread may change the phase again in between. */
    for (int tries = 0; UNLIKELY(!trace_push(thread, call, traced, &need)); tries++) {
        if (tries == TRIES) {
            sink_count_drop(RECORD_TRACE);
            return;
        }
        with_signals_held(make_room, thread);
    }
    if (UNLIKELY(need == TRACE_NEEDS_DRAINING))
        with_signals_held(drain, thread);
    else if (UNLIKELY(need == TRACE_NEEDS_WRITER ? !writer_is_awake() : writer_is_absent()))
        run_on_private_stack(thread, wake_writer, NULL);
}

static inline void describe(struct thread *thread, const struct route *route,
                            const struct call *call, struct traced *traced)
{
    traced->status = call->status;
    traced->captured = traced->has_shape = traced->has_launch = false;
    traced->flops = 0;
    traced->kernel = NULL;
    if (!route->form)
        return;
    if (call->role != ROLE_LAUNCH) {
        traced->shape.batch = 0;
        traced->flops = flops_of(thread, route, call, &traced->shape);
        traced->has_shape = traced->shape.batch;
        return;
    }
    traced->kernel = kernel_of(thread, route, call, !call->status);
    /* The configuration of a launch that failed may be anywhere. */
    if (!call->status) {
        launch_decode_accepted(call, &route->form->launch, &traced->launch);
        traced->has_launch = traced->launch.known;
    }
}

/* Returns the call's FLOPs. */
static inline double record(struct thread *thread, const struct route *route,
                            const struct call *call, struct observation seen, bool in_flight)
{
    struct traced traced;
    traced.began = seen.began;
    traced.ended = seen.traced ? processor_time() : 0;
    describe(thread, route, call, &traced);
    if (in_flight)
        flight_end_call(thread, call, traced.kernel, traced.has_launch ? &traced.launch : NULL);
    if (LIKELY(seen.traced && (thread->trace_ring || sink_has_log())))
        push(thread, call, &traced);
    else if (seen.traced)
        run_on_private_stack(thread, print_call, (void *)call);
    return traced.flops;
}

static inline void observe(struct thread *thread, const struct route *route,
                           const struct call *call, struct observation seen, bool in_flight)
{
    double flops = seen.traced || in_flight ? record(thread, route, call, seen, in_flight)
                   : route->counted         ? flops_of(thread, route, call, NULL)
                                            : 0;
    if (route->counted)
        count(thread, route, flops);
}

void observe_after(struct thread *thread, const struct route *route, const struct call *call,
                   const struct observation *seen, bool failed)
{
    observe(thread, route, call, (struct observation){seen->traced && !failed, seen->began},
            settings.flight);
}
