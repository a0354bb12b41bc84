/* Gathers the facts of a call, with questions that change nothing. */
#pragma once

#include "state/facts.h"

bool call_is_captured(const struct call *call);

/* Enough for a trace. */
void facts_begin(struct facts *facts, const struct call *call, const struct thread *thread);
/* All of them, for a call in progress. */
void facts_gather(struct facts *facts, const struct call *call, const struct thread *thread);
/* After facts_begin, for cuDevicePrimaryCtxRetain. */
void facts_of_new_context(struct facts *facts);
/* For a solver call whose `info` has just arrived. */
void facts_of_past_call(struct facts *facts, const struct solver_call *past);
