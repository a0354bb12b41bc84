/* Solvers that return success and fail in `info`. */
#pragma once

#include "state/thread.h"

/* At exit: polls briefly for outstanding `info` copies, and reports those that arrive. */
void solver_info_finish(struct thread *thread);
