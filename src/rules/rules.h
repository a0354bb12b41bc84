/* Facts in, a finding out. Rules do no I/O and call no CUDA library. */
#pragma once

#include "api/finding.h"
#include "decode/facts.h"

/* Always finds something: where no rule applies, that the cause is unknown.
 * `facts->problem` is left at the group that the finding concerns. */
void explain_failure(struct facts *facts, struct finding *finding);

/* The moments at which a call that did not fail can still be wrong. */
enum moment {
    AFTER_CONTEXT,
    AFTER_QUERY,
    AFTER_INFO,
    BEFORE_CHECKED_CALL,
    AFTER_CHECKED_CALL,
};

bool explain_at(enum moment moment, const struct facts *facts, struct finding *finding);

/* Visits every rule id, some more than once. */
void rules_visit(void (*visit)(const char *id, void *context), void *context);

/* Checks a comma-separated list of ids or globs. False with the reason in `problem`. */
bool rules_check_list(const char *list, struct text *problem);
bool rule_in_list(const char *id, const char *list);
