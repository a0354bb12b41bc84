/* The hooks of --metrics, --flight and --trace. */
#include "diagnose/facts.h"
#include "output/console.h"
#include "output/flight.h"
#include "output/metrics.h"
#include "output/sink.h"
#include "output/trace.h"
#include "output/trace_ring.h"
#include "output/writer.h"
#include "pipeline/hooks.h"
#include "pipeline/settings.h"
#include "state/capture.h"
#include "state/guard.h"
#include "util/clock.h"
#include "util/numbers.h"
#include "util/signals.h"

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

/* cuBLASLt's getters may call its own exports, and those calls are not the program's. */
static inline double flops_of(struct thread *thread, const struct route *route,
                              const struct call *call, struct matmul_shape *shape)
{
    if (call->status || !route->form || route->role == ROLE_LAUNCH)
        return 0;
    thread->scope = SCOPE_CUWHY;
    double flops = count_flops(&route->form->work, call, shape);
    thread->scope = SCOPE_PROGRAM;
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

/* Samples at random, since a fixed interval could alias with the program's own loops. */
static bool is_sampled(struct thread *thread)
{
    if (LIKELY(trace_sampling == 1))
        return true;
    uint64_t dice = hash_mix(hash_mix(0, ++thread->dice), (uint64_t)thread->tid);
    return dice % trace_sampling == 0;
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

/* False if it is not a launch, or if it failed and its configuration pointer may be invalid. */
static bool decode_launch(const struct interception *it, struct launch *launch)
{
    if (it->call.role != ROLE_LAUNCH || it->call.status)
        return false;
    launch_decode_accepted(&it->call, &it->route->form->launch, launch);
    return launch->known;
}

static unsigned wants_trace(const struct function *function)
{
    return settings_trace(function) ? IN_PROGRAM : 0;
}

static void begin_trace(struct interception *it)
{
    it->began = is_sampled(it->thread) ? time_of_day() : 0;
}

/* A call that failed has a fuller record of its own. */
static void end_trace(struct interception *it)
{
    struct thread *thread = it->thread;
    struct call *call = &it->call;
    if (!it->began || call_has_failed(call))
        return;
    struct traced traced = {.began = it->began, .ended = time_of_day(), .status = call->status};
    traced.flops = flops_of(thread, it->route, call, &traced.shape);
    traced.has_shape = traced.shape.batch;
    traced.kernel = kernel_of(thread, it->route, call, true);
    traced.has_launch = decode_launch(it, &traced.launch);
    if (LIKELY(thread->trace_ring || sink_has_log()))
        push(thread, call, &traced);
    else
        run_on_private_stack(thread, print_call, call);
}

const struct hook trace_hook = {.wants = wants_trace, .before = begin_trace, .after = end_trace};

static unsigned wants_flight(const struct function *function)
{
    (void)function;
    return settings.flight ? IN_PROGRAM : 0;
}

static void begin_flight(struct interception *it)
{
    struct thread *thread = it->thread;
    if (UNLIKELY(!flight_is_ready(thread)))
        run_on_private_stack(thread, prepare_flight, thread);
    flight_begin_call(thread, &it->call, time_of_day(),
                      kernel_of(thread, it->route, &it->call, false));
}

static void end_flight(struct interception *it)
{
    struct launch launch;
    flight_end_call(it->thread, &it->call,
                    kernel_of(it->thread, it->route, &it->call, !it->call.status),
                    decode_launch(it, &launch) ? &launch : NULL);
}

const struct hook flight_hook = {
    .wants = wants_flight, .before = begin_flight, .after = end_flight};

static unsigned wants_metrics(const struct function *function)
{
    (void)function;
    return settings.metrics ? IN_PROGRAM : 0;
}

static void count_call(struct interception *it)
{
    struct thread *thread = it->thread;
    if (UNLIKELY(!thread->counters || writer_is_absent()))
        run_on_private_stack(thread, join_metrics, thread);
    struct call_counters *counters = thread->counters;
    if (counters)
        metrics_count_call(counters, (unsigned)(it->call.function - api_functions),
                           flops_of(thread, it->route, &it->call, NULL));
}

const struct hook metrics_hook = {.wants = wants_metrics, .after = count_call};
