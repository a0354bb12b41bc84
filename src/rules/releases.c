/* Failures that come from the library's release, not from the call. */
#include "decode/known_bugs.h"
#include "rules/rule.h"

/* One that fails the call is named when it has; --check warns of the others beforehand. */
static bool known_bug(const struct facts *facts, struct finding *finding)
{
    const struct bug *bug = known_bug_met(facts->call, &facts->problem, facts->device.sm,
                                          facts->call->status ? BUG_FAILS_CALL : BUG_DOES_HARM);
    if (!bug)
        return false;
    if (bug->effect == BUG_DOES_HARM)
        finding->severity = SEVERITY_WARNING;
    say(finding,
        "the call meets the conditions of a known bug in %s %s: %s (NVIDIA's release notes, %s)",
        facts->release.name, release_version(&facts->release).text, bug->description, bug->source);
    return advise(finding, "move to %s %d.%d.%d or later", facts->release.name, bug->fixed / 10000,
                  bug->fixed / 100 % 100, bug->fixed % 100);
}

const struct rule known_bug_rules[] = {
    {"library.known-bug", known_bug},
    {0},
};

static bool mismatch(const struct facts *facts, struct finding *finding)
{
    const struct release *blas = &facts->release, *lt = &facts->partner;
    bool differ = release_number(blas) != release_number(lt);
    if (!lt->major || (!differ && blas->folder == lt->folder))
        return false;
    say(finding,
        "no rule finds fault with its arguments, but cuBLAS and cuBLASLt, which ship as a pair, ");
    if (differ)
        say(finding, "are of different releases: %s (%s) and %s (%s)", release_version(blas).text,
            blas->path, release_version(lt).text, lt->path);
    else
        say(finding, "were loaded from different folders: %s and %s", blas->path, lt->path);
    return advise(finding, "take both from one place; a toolkit in LD_LIBRARY_PATH often shadows "
                           "half of a pip install");
}

static bool stale_error(const struct facts *facts, struct finding *finding)
{
    if (facts->call->function->library != LIBRARY_CUSOLVER ||
        status_class_of(facts->call) != STATUS_EXECUTION || facts->inner_count ||
        !facts->swallowed.outer)
        return false;
    say(finding,
        "nothing failed inside it; but a launch inside an earlier %s did (%s), and cuSOLVER "
        "keeps such an error for a later call to report",
        function_name(facts->swallowed.outer), status_name(LIBRARY_CUDA, facts->swallowed.status));
    return advise(finding, "skip that earlier call where one of its sizes is 0");
}

const struct rule release_rules[] = {
    {"library.stale-error", stale_error},
    {"library.mismatch", mismatch},
    {0},
};
