#include "rules/probes.h"
#include "rules/rule.h"

static bool injected(const struct facts *facts, struct finding *finding)
{
    if (!facts->injection)
        return false;
    say(finding, "the failure was injected by --inject '%s'", facts->injection);
    return advise(finding,
                  "nothing is wrong with the call: run without --inject to let it through");
}

static bool promise_broken(const struct facts *facts, struct finding *finding)
{
    if (!facts->promise_broken)
        return false;
    say(finding, "an earlier query was repaired, so this call could not be passed on as it is");
    return advise(
        finding,
        "remove what stopped the repair, or run without --fix to see the query's own failure");
}

static bool unknown(const struct facts *facts, struct finding *finding)
{
    const struct call *call = facts->call, *inner = facts->driver_failure;
    say(finding, "cause unknown; it returned %s (%d)",
        status_name(call->function->library, call->status), call->status);
    if (inner && inner != call)
        say(finding, " after %s inside it returned %s", call_name(inner),
            status_name(LIBRARY_CUDA, inner->status));
    say(finding, ", and no rule of cuwhy's applies to these facts");
    say_what_came_before(facts, finding);
    return advise(finding,
                  "--check looks at pointers and waits after each call; CUDA_LOG_FILE=stderr "
                  "or CUBLASLT_LOG_LEVEL=1 makes the libraries say more");
}

static const struct rule first_rules[] = {
    {"inject.failure", injected}, {"repair.failed", promise_broken}, {0}};
static const struct rule last_rules[] = {{"cause.unknown", unknown}, {0}};

/* The first rule that applies is the finding, so what makes all else moot comes first. */
static const struct rule *const on_failure[] = {
    first_rules,
    fault_rules,
    capture_rules,
    handle_rules,
    resource_rules,
    module_rules,
    launch_rules,
    refused_query_rules,
    argument_rules,
    type_rules,
    pointer_argument_rules,
    limit_rules,
    layout_rules,
    short_workspace_rules,
    known_bug_rules,
    release_rules,
    NULL,
};

static const struct {
    enum severity severity;
    const char *opening; /* after the call's name */
    const struct rule *lists[5];
} moments[] = {
    [AFTER_CONTEXT] = {SEVERITY_NOTE, " succeeded, but ", {device_code_rules}},
    [AFTER_QUERY] = {SEVERITY_NOTE, " succeeded, but ", {answered_query_rules}},
    [AFTER_INFO] = {SEVERITY_WARNING, " returned success, but ", {info_rules}},
    [BEFORE_CHECKED_CALL] = {SEVERITY_ERROR,
                             " is about to go wrong: ",
                             {handle_rules, pointer_rules, short_workspace_rules, known_bug_rules}},
    [AFTER_CHECKED_CALL] = {SEVERITY_ERROR, " ", {result_rules}},
};

void say_what_came_before(const struct facts *facts, struct finding *finding)
{
    if (facts->earlier.happened)
        say(finding, "; this follows the failed %s, after which the program went on",
            facts->earlier.what.text);
}

void say_what_is_unseen(const struct facts *facts, struct finding *finding)
{
    if (facts->caller_embeds_cublas)
        say(finding,
            "; %s has cuBLAS linked in statically, so cuwhy sees only the driver calls that "
            "it makes, not the cuBLAS calls, their arguments or their statuses",
            file_name(facts->caller));
}

struct phrase problem_shape(const struct problem *problem)
{
    struct phrase batch = {""};
    if (problem->batch > 1)
        batch = phrase(", in a batch of %" PRId64, problem->batch);
    return phrase("%" PRId64 " x %" PRId64 "%s", problem->m ? problem->m : problem->n, problem->n,
                  batch.text);
}

static bool apply(const struct rule *const *lists, const struct facts *facts,
                  struct finding *finding)
{
    for (; *lists; lists++)
        for (const struct rule *rule = *lists; rule->id; rule++)
            if (rule->check(facts, finding)) {
                finding->rule = rule->id;
                return true;
            }
    return false;
}

static bool apply_to_each_group(struct facts *facts, struct finding *finding)
{
    for (int group = 0; group < problem_count(facts->call); group++) {
        if (group)
            problem_decode(facts->call, group, &facts->problem);
        if (apply(on_failure, facts, finding))
            return true;
    }
    return false;
}

void explain_failure(struct facts *facts, struct finding *finding)
{
    const struct call *call = facts->call;
    *finding = (struct finding){.severity = is_probe(facts) ? SEVERITY_NOTE : SEVERITY_ERROR};
    if (call->role == ROLE_LAUNCH)
        say(finding, "%s was not launched: ", facts->kernel.name);
    else if (*facts->kernel.symbol && call->role == ROLE_KERNEL_LOOKUP)
        say(finding, "%s was not loaded, so it cannot be launched: ", facts->kernel.name);
    else
        say(finding, "%s failed: ", call_name(call));
    finding->reason_at = (int)strlen(finding->message);
    if (!apply_to_each_group(facts, finding))
        apply((const struct rule *const[]){last_rules, NULL}, facts, finding);
    say_what_is_unseen(facts, finding);
}

bool explain_at(enum moment moment, const struct facts *facts, struct finding *finding)
{
    *finding =
        (struct finding){.severity = moments[moment].severity, .at_exit = moment == AFTER_INFO};
    say(finding, "%s%s", facts_subject(facts), moments[moment].opening);
    finding->reason_at = (int)strlen(finding->message);
    return apply(moments[moment].lists, facts, finding);
}

static void visit_lists(const struct rule *const *lists, void (*visit)(const char *, void *),
                        void *context)
{
    for (; *lists; lists++)
        for (const struct rule *rule = *lists; rule->id; rule++)
            visit(rule->id, context);
}

void rules_visit(void (*visit)(const char *id, void *context), void *context)
{
    visit_lists(on_failure, visit, context);
    for (size_t i = 0; i < COUNT(moments); i++)
        visit_lists(moments[i].lists, visit, context);
    visit(last_rules->id, context);
}
