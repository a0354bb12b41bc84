/* Solvers that return success and fail in `info`. */
#pragma once

#include "state/thread.h"

void solver_info_watch(struct thread *thread, const struct call *call);

/* Reports those whose `info` has arrived. */
void solver_info_collect(struct thread *thread);

/* The same, after a short, bounded wait for the rest. */
void solver_info_finish(struct thread *thread);
