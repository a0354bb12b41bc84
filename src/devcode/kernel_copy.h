/* Writes a copy of a kernel that can be launched within the GPU's limits, or says why there is
 * none.
 *
 * The copy takes the kernel's parameters and then one more, with every address and size. Its text
 * thus stays the same from run to run, and the driver's cache of compiled PTX serves it. */
#pragma once

#include "devcode/saved_state.h"

enum copy_changes {
    /* The block's threads are numbered along x alone. */
    COPY_FLAT_BLOCK = 1 << 0,
    /* And are cut into several blocks, which lie side by side in the grid's x. */
    COPY_CUT_BLOCK = 1 << 1,
    /* The grid's y and z are counted as one number, and laid out again within the limits. Blocks
     * keep their order. */
    COPY_FOLDED_GRID = 1 << 2,
    /* It is compiled for more threads than the original can run. */
    COPY_FEWER_REGISTERS = 1 << 3,
    /* The grid ends at each grid barrier, and the next launch resumes it. */
    COPY_PHASES = 1 << 4,
};

struct copy_variant {
    unsigned changes;
    unsigned max_threads; /* or 0 for as many as always fit */
};

enum phase {
    FIRST_PHASE,
    LATER_PHASE,
    LAST_PHASE_OF_ROUND, /* a block that pauses sets `unfinished` */
    FINAL_PHASE,         /* no launch follows */
};

enum { MOST_GLOBALS = 128 };

struct copy_arguments {
    uint32_t grid[3], block[3];   /* as the program asked for them */
    uint32_t pieces;              /* of each block */
    uint32_t phase, shared_bytes; /* that each block saves */
    uintptr_t thread_state, shared_state, unfinished;
    uintptr_t globals[MOST_GLOBALS]; /* the original's, in the order of ptx->variables */
};

/* A second kernel, beside a copy with a barrier in a loop. It takes the handle of a graph's WHILE
 * node and `unfinished`, and moves that flag into the node's condition. */
#define NEXT_ROUND_KERNEL "cuwhy_next_round"

struct copy_needs {
    struct state_size state;
    unsigned barrier_count;
    bool barrier_in_loop;
};

/* Its entry keeps the kernel's name, and each .const variable has its symbol's `spelling`. Why it
 * cannot be made is left in ptx->error. */
void kernel_copy_write(struct ptx *ptx, struct copy_variant variant, struct copy_needs *needs,
                       struct text *out);
