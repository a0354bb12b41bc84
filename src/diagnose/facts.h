/* Gathers the facts of a call, using only queries that have no side effects. */
#pragma once

#include "state/facts.h"

bool call_is_captured(const struct call *call);

/* Gathers only what a trace record needs. */
void facts_begin(struct facts *facts, const struct call *call, const struct thread *thread);
/* Gathers all facts, for a call in progress. */
void facts_gather(struct facts *facts, const struct call *call, const struct thread *thread);
/* After facts_begin, for cuDevicePrimaryCtxRetain. */
void facts_of_new_context(struct facts *facts);
/* For a solver call whose `info` has just arrived. */
void facts_of_past_call(struct facts *facts, const struct solver_call *past);
