/* The slow half of the pipeline, for an outermost call: gather the facts, ask the rules, report. */
#pragma once

#include "api/fix.h"
#include "diagnose/facts.h"
#include "diagnose/rules.h"

/* Reports what the rules of that stage find, if anything. */
bool diagnose_at(enum stage stage, const struct facts *facts);
