/* The slow half of the pipeline, for an outermost call: gather the facts, ask the rules, report. */
#pragma once

#include "api/fix.h"
#include "diagnose/facts.h"
#include "diagnose/rules.h"

void diagnose_failure(struct thread *thread, const struct call *call, const struct fix *tried);
void diagnose_success(struct thread *thread, const struct call *call, bool repaired);

/* Reports what the rules of that stage find, if anything. */
bool diagnose_at(enum stage stage, const struct facts *facts);
