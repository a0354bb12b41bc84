/* Scratch from cuMemAlloc, for where a pool will not do.
 *
 * Under capture, a pool's allocations become nodes of the graph. Such a graph cannot be cloned,
 * nested or instantiated twice, and may run out of memory when it is launched. So the graph gets a
 * block for as long as it or any copy of it lives. A GPU that has no pools keeps one block.
 *
 * cuMemFree synchronizes the device. So a block that is no longer needed is kept for another use,
 * and freed only where the program is about to synchronize too. */
#pragma once

#include "repair/repair.h"

/* What a captured repair may take for its panels. It shrinks as the context's graphs hold more. */
int64_t blocks_budget_for_graph(const struct repair *repair);

/* Of at least this size, for the capture of the repair's stream. `slot` orders its uses. */
CUresult block_for_graph(struct repair *repair, int64_t bytes, CUdeviceptr *address,
                         struct scratch_slot **slot);
/* The context's one block. Its caller holds the slot that orders its uses. */
CUresult block_for_streams(struct repair *repair, int64_t bytes, int64_t budget,
                           CUdeviceptr *address);

/* Cheap: whether any context has had a block. */
bool blocks_were_made(void);
/* Frees those that nothing needs. `slot` is the one of block_for_streams. */
void blocks_free_unused(struct context_resources *resources, struct scratch_slot *slot,
                        int64_t budget);
