#pragma once

#include "pipeline/route.h"
#include "state/thread.h"

/* Keeps cuwhy's picture of the process up to date after a call, at any depth. For the legacy API
 * this is also what sets the call's status. */
void track(struct thread *thread, const struct route *route, struct call *call);
