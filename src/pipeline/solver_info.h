/* Solvers that return success and fail in `info`. */
#pragma once

#include "state/thread.h"

/* At exit: reports those whose `info` arrives within a short, bounded wait. */
void solver_info_finish(struct thread *thread);
