/* --fix: around the forwarding of a call, tries to repair it, and reports what came of that. */
#pragma once

#include "api/finding.h"
#include "diagnose/facts.h"
#include "pipeline/hooks.h"

/* What came of the repair of this call. NULL where none was tried. */
const struct fix *fix_tried(const struct interception *it);

/* Adds to a finding why its call was not repaired, or which option would repair it. */
void repair_advise(const struct facts *facts, const struct fix *tried, struct finding *finding);
