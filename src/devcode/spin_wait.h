/* Finds loops that may wait for another thread. If that thread is not resident, they never end. */
#pragma once

#include "devcode/grid_barrier.h"

/* A loop through a grid barrier does not count, since the other blocks run meanwhile. Every
 * function that has PTX_USES_ORDERING must have been inlined. */
bool may_spin_wait(struct ptx_flow *flow, const struct grid_barriers *barriers);
