/* The code that saves a block's state at a grid barrier, and restores it in the next phase.
 *
 * A thread's first word says where it resumes, and is 0 once it has ended. Its live registers and
 * local memory follow. The words of 32 threads are interleaved, so that a warp's accesses coalesce.
 */
#pragma once

#include "devcode/grid_barrier.h"

struct state_size {
    uint32_t thread_words;
    uint32_t static_shared_words; /* for each block, before its dynamic shared memory */
    bool has_dynamic_shared;
};

struct saved_state {
    struct ptx_flow *flow;
    const struct grid_barriers *barriers;
    struct live_symbol **live; /* for each pause */
    uint8_t *purity;           /* by a register's id */
    unsigned *recomputed_for;  /* the same: the last resume that has computed it again */
    unsigned loops_printed;
    struct state_size size;
};

void saved_state_plan(struct saved_state *state, struct ptx_flow *flow,
                      const struct grid_barriers *barriers);

/* Comes before the kernel's own code, and jumps to $after_N in a later phase. */
void saved_state_print_entry(struct saved_state *state, struct text *out);

/* Comes after it. Defines $save_N for each pause, and $end for threads that return. */
void saved_state_print_exits(struct saved_state *state, struct text *out);
