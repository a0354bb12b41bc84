/* --fix: around the forwarding of a call, tries to repair it, and reports what came of that. */
#pragma once

#include "api/finding.h"
#include "diagnose/facts.h"
#include "repair/attempt.h"
#include "state/thread.h"

/* Returns whether the call is dealt with, and must not be forwarded. */
bool repair_before(struct thread *thread, struct call *call, struct attempt *attempt);
void repair_after(struct thread *thread, struct attempt *attempt);

void repair_after_context_end(void);

/* Adds to a finding why its call was not repaired, or which option would repair it. */
void repair_advise(const struct facts *facts, const struct fix *tried, struct finding *finding);
