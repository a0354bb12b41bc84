/* Finds the grid barriers of a kernel whose calls have been inlined.
 *
 * From CUDA 11.8 on, %envreg1 and %envreg2 make a pointer to a counter. grid.sync() is a block
 * barrier; then one thread adds to the counter, and loads it until its top bit flips; then another
 * block barrier. The instructions differ between releases, and with -G the pointer passes through
 * local memory, so they are found by following the pointer. */
#pragma once

#include "devcode/ptx_flow.h"

enum barrier_part {
    NOT_OF_GRID_BARRIER,
    GRID_ARRIVE, /* the atomic addition */
    GRID_POLL,   /* the load */
    GRID_PAUSE,  /* the block barrier after the load, where a phase ends */
};

enum { MOST_PAUSES = 1024 };

struct grid_barriers {
    uint8_t *parts; /* by statement */
    unsigned count, pauses[MOST_PAUSES];
    bool in_loop; /* so the number of phases is known only once they have run */
};

/* Having none is an error. */
void grid_barriers_find(struct ptx_flow *flow, struct grid_barriers *barriers);
