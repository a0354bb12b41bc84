/* The slow half of the pipeline, for an outermost call: gather the facts, ask the rules, report. */
#pragma once

#include "rules/rules.h"
#include "util/fix.h"

void diagnose_failure(struct thread *thread, const struct call *call, const struct fix *tried);
void diagnose_success(struct thread *thread, const struct call *call, bool repaired);

/* Reports what the rules of that moment find, if anything. */
bool diagnose_at(enum moment moment, const struct facts *facts);
