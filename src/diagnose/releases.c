/* Failures that come from the library's release, not from the call. */
#include "diagnose/rule.h"
#include "loader/known_bugs.h"

/* A bug that fails the call is reported after the failure; --check warns of others first. */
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
    return advise(finding, "move to %s %d.%d.%d or later", facts->release.name,
                  (int)(bug->fixed / 1000000), (int)(bug->fixed / 1000 % 1000),
                  (int)(bug->fixed % 1000));
}

const struct rule known_bug_rules[] = {
    {"library.known-bug", ANY_CALL, ON_LIMITS | BEFORE_CHECKED_CALL, known_bug},
    {0},
};
