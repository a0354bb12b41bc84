/* The pipeline's slow path, for an outermost call: gathers facts, runs the rules, reports. */
#pragma once

#include "api/fix.h"
#include "diagnose/facts.h"
#include "diagnose/rules.h"

/* Reports what the rules of that stage find, if anything. */
bool diagnose_at(enum stage stage, const struct facts *facts);
