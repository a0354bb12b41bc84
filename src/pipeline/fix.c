#include "pipeline/fix.h"

#include "diagnose/facts.h"
#include "diagnose/probes.h"
#include "diagnose/rules.h"
#include "output/report.h"
#include "pipeline/settings.h"
#include "repair/scratch.h"
#include "repair/scratch_blocks.h"
#include "state/capture.h"
#include "state/guard.h"
#include "util/names.h"
#include "util/numbers.h"
#include "util/registry.h"

/* Finding the cause and the place takes far longer than most repairs, so it is done once. */
static bool is_first_of_its_kind(const struct call *call, const struct fix *fix)
{
    static struct registry reported = REGISTRY(bool, 4096);
    uint64_t key = hash_mix(hash_text((uintptr_t)call->function, fix->rewrite),
                            (uintptr_t)call_return_address(call));
    bool known = true;
    if (call->role == ROLE_LAUNCH)
        key = hash_mix(key, (uintptr_t)launched_handle(call));
    if (registry_get(&reported, (void *)(uintptr_t)key, &known))
        return false;
    registry_put(&reported, (void *)(uintptr_t)key, &known);
    return true;
}

static void report(const struct call *unrepaired, const struct attempt *attempt)
{
    struct call call = *unrepaired;
    struct facts facts;
    struct finding cause;
    const struct fix *fix = &attempt->fix;
    bool explained = false, first = is_first_of_its_kind(&call, fix);
    if (first && !call.status && call.role == ROLE_WORKSPACE_QUERY) {
        facts_gather(&facts, &call, this_thread);
        facts.workspace.given = fix->answer_avoided;
        explained = explain_at(AFTER_QUERY, &facts, &cause);
    }
    if (!explained)
        call.status = fix->status_avoided;
    if (!first) {
        facts_begin(&facts, &call, this_thread);
    } else if (!explained) {
        facts_gather(&facts, &call, this_thread);
        explain_failure(&facts, &cause);
        explained = unrepaired->status || !equal(cause.rule, "cause.unknown");
    }
    report_fix(&facts, &(struct fix_report){fix, attempt->call->status, first, !unrepaired->status,
                                            explained ? &cause : NULL});
}

static void attempt_and_report(void *argument)
{
    struct attempt *attempt = argument;
    struct call *call = attempt->call, unrepaired = *call;
    attempt_repair(attempt);
    if (!attempt->settled)
        return;
    report(&unrepaired, attempt);
    call_set_result(call, call->status);
    if (!call->status)
        call->injected = NULL;
}

/* The runtime launches through the driver, and must not see the driver's refusal. */
static bool is_the_programs(const struct thread *thread, const struct call *call)
{
    return thread->depth == 0 || (thread->depth == 1 && call->role == ROLE_LAUNCH &&
                                  thread->outer->library == LIBRARY_CUDART);
}

static void attempt_if_due(struct thread *thread, struct attempt *attempt)
{
    if (!attempt->tried && is_the_programs(thread, attempt->call) &&
        attempt_is_due(attempt->call, attempt->returned))
        run_with_driver(thread, attempt_and_report, attempt);
}

static void free_scratch(void *unused)
{
    (void)unused;
    scratch_before_context_sync();
}

static void trim_scratch(void *unused)
{
    (void)unused;
    scratch_after_context_end();
}

static void prepare(void *unused)
{
    (void)unused;
    attempt_prepare();
}

static bool waits_for_current_context(const struct call *call)
{
    if (call->role == ROLE_CONTEXT_SYNC)
        return true;
    return equal(call_name(call), "cuMemFree_v2") && call_pointer(call, "dptr");
}

void repair_after_context_end(void)
{
    struct thread *thread = this_thread ? this_thread : thread_register();
    if (thread && !thread->busy)
        run_with_driver(thread, trim_scratch, NULL);
}

bool repair_before(struct thread *thread, struct call *call, struct attempt *attempt)
{
    if (blocks_were_made() && thread->depth == 0 && waits_for_current_context(call) &&
        !capture_is_under_way())
        run_with_driver(thread, free_scratch, NULL);
    attempt->call = call;
    attempt->allowed = settings.rewrites.text;
    attempt->injections = &settings.injections;
    attempt->is_probe = caller_recovers;
    attempt_if_due(thread, attempt);
    return attempt->settled;
}

void repair_after(struct thread *thread, struct attempt *attempt)
{
    const struct call *call = attempt->call;
    if (call->role == ROLE_HANDLE_CREATE && !call->status && thread->depth == 0 &&
        !capture_is_under_way())
        run_with_driver(thread, prepare, NULL);
    attempt->returned = true;
    attempt_if_due(thread, attempt);
}

void repair_advise(const struct facts *facts, const struct fix *tried, struct finding *finding)
{
    /* Where a rule has named the cause, a guess is beside the point. */
    bool unexplained = listed("cause.unknown,inject.failure", finding->rule);
    if (tried && !tried->done) {
        if (tried->sure || tried->wrote || unexplained)
            say(finding, "; --fix=%s could not repair it%s: %s", tried->rewrite,
                tried->wrote ? ", and has left its outputs partly written" : "", tried->error);
        return;
    }
    /* The driver's call is the one that is repaired. */
    const struct call *call = facts->call->role == ROLE_LAUNCH && facts->driver_failure
                                  ? facts->driver_failure
                                  : facts->call;
    struct suggestion suggestion;
    bool captured_solver = facts->captured && library_of(call->function)->info_on_device;
    if (facts->fault_context.error || captured_solver || caller_recovers(call, &facts->problem) ||
        !attempt_suggest(call, &suggestion) ||
        listed(settings.rewrites.text, suggestion.rewrite->name) ||
        !(unexplained ||
          (suggestion.sure && matches_any(suggestion.rewrite->answers, finding->rule))))
        return;
    finding->repair = suggestion.rewrite->name;
    size_t length = strlen(finding->advice);
    snprintf(finding->advice + length, sizeof finding->advice - length,
             ". Or run with --fix=%s, which %s", finding->repair,
             suggestion.sure ? "repairs it" : "may get past it");
}
