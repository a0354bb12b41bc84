/* --fix: tries to repair a call before or after forwarding it, and reports the outcome. */
#pragma once

#include "api/finding.h"
#include "diagnose/facts.h"
#include "pipeline/hooks.h"

/* The outcome of this call's repair. NULL if none was tried. */
const struct fix *fix_tried(const struct interception *it);

/* Adds to a finding why its call was not repaired, or which option would repair it. */
void repair_advise(const struct facts *facts, const struct fix *tried, struct finding *finding);
