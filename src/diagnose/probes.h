#pragma once

#include "diagnose/facts.h"

/* Whether the caller expects that this call may fail, and handles the failure. */
bool is_probe(const struct facts *facts);

/* Whether the caller has its own fallback, which --fix must not preempt. */
bool caller_recovers(const struct call *call, const struct problem *problem);
