#pragma once

#include "preload/routes.h"
#include "state/thread.h"

/* Keeps cuwhy's picture of the process up to date after a call, at any depth. For the legacy API
 * this is also what sets the call's status. */
void follow(struct thread *thread, const struct route *route, struct call *call);

/* From an express lane, after a call that succeeded. Returns its status. */
int follow_express(const struct route *route, uint64_t *frame, struct thread *thread);
