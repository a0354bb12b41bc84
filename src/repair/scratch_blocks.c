#include "repair/scratch_blocks.h"

#include "loader/driver.h"

#include <stdlib.h>

/* Below the least budget, a product would become thousands of nodes. */
enum { GRAPH_BUDGET = 256 << 20, LEAST_GRAPH_BUDGET = 8 << 20, SHARE_FOR_GRAPHS = 16 };

enum block_state { EMPTY, UNUSED, IN_GRAPH, ON_STREAMS, OUTGROWN };

/* The record is never freed: a graph may give its block back at any time, from any thread. */
struct scratch_block {
    struct scratch_block *next;
    _Atomic enum block_state state;
    CUdeviceptr address;
    int64_t bytes;
    cuuint64_t capture;
    struct scratch_slot slot;
};

#define FOR_EACH_BLOCK(each, resources) \
    for (struct scratch_block * (each) = (resources)->blocks; (each); (each) = (each)->next)

static atomic_bool any_made;

bool blocks_were_made(void)
{
    return any_made;
}

/* The form that CUDA 11.3 to 13 all export, which cuda.h no longer declares. */
static CUresult ask_capture(void *stream, cuuint64_t *id, CUgraph *graph)
{
    CUresult (*ask)(CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *, void *, size_t *) =
        driver_function("cuStreamGetCaptureInfo_v2");
    CUstreamCaptureStatus status;
    return ask(stream, &status, id, graph, NULL, NULL);
}

static struct scratch_block *largest_of_capture(const struct context_resources *resources,
                                                cuuint64_t capture)
{
    struct scratch_block *largest = NULL;
    FOR_EACH_BLOCK (block, resources)
        if (block->state == IN_GRAPH && block->capture == capture &&
            (!largest || block->bytes > largest->bytes))
            largest = block;
    return largest;
}

static int64_t room_for_graphs(const struct context_resources *resources)
{
    int64_t room = (int64_t)resources->device.total_bytes / SHARE_FOR_GRAPHS;
    FOR_EACH_BLOCK (block, resources)
        room -= block->bytes;
    return room;
}

static struct scratch_block *smallest_unused(const struct context_resources *resources,
                                             int64_t bytes)
{
    struct scratch_block *best = NULL;
    FOR_EACH_BLOCK (block, resources)
        if (block->state == UNUSED && block->bytes >= bytes &&
            (!best || block->bytes < best->bytes))
            best = block;
    return best;
}

int64_t blocks_budget_for_graph(const struct repair *repair)
{
    struct context_resources *resources = repair->resources;
    cuuint64_t capture = 0;
    CUgraph graph;
    ask_capture(repair->stream, &capture, &graph);
    lock_take(&resources->blocks_lock);
    int64_t budget = room_for_graphs(resources) / 8;
    FOR_EACH_BLOCK (block, resources)
        if (block->state == UNUSED || (block->state == IN_GRAPH && block->capture == capture))
            budget = most(budget, block->bytes);
    lock_release(&resources->blocks_lock);
    return least(most(budget, LEAST_GRAPH_BUDGET), GRAPH_BUDGET);
}

static CUresult allocate(struct context_resources *resources, int64_t bytes,
                         struct scratch_block **made)
{
    struct scratch_block *block = resources->blocks;
    while (block && block->state != EMPTY)
        block = block->next;
    if (!block) {
        if (!(block = calloc(1, sizeof *block)))
            return CUDA_ERROR_OUT_OF_MEMORY;
        block->next = resources->blocks;
        resources->blocks = block;
    }
    CUresult result = DRIVER(cuMemAlloc, &block->address, (size_t)bytes);
    if (result != CUDA_SUCCESS)
        return result;
    block->bytes = bytes;
    block->state = UNUSED;
    any_made = true;
    *made = block;
    return result;
}

/* The driver calls this once the last copy of the graph is gone and has finished its work. */
static void graph_is_gone(void *block)
{
    ((struct scratch_block *)block)->state = UNUSED;
}

static CUresult give_to_graph(struct scratch_block *block, CUgraph graph, cuuint64_t capture)
{
    CUuserObject owner;
    CUresult result = DRIVER(cuUserObjectCreate, &owner, block, graph_is_gone, 1,
                             CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (result != CUDA_SUCCESS)
        return result;
    block->state = IN_GRAPH;
    block->capture = capture;
    /* An event of another capture must not be waited for. */
    if (block->slot.last_use)
        DRIVER(cuEventDestroy, block->slot.last_use);
    block->slot.last_use = NULL;
    result = DRIVER(cuGraphRetainUserObject, graph, owner, 1, CU_GRAPH_USER_OBJECT_MOVE);
    if (result != CUDA_SUCCESS) {
        block->capture = 0;
        DRIVER(cuUserObjectRelease, owner, 1);
    }
    return result;
}

/* A graph's repairs share its largest block. Each new one is twice the last, so that they are few.
 */
static CUresult find_for_graph(struct repair *repair, int64_t bytes, struct scratch_block **found)
{
    struct context_resources *resources = repair->resources;
    cuuint64_t capture;
    CUgraph graph;
    CUresult result = ask_capture(repair->stream, &capture, &graph);
    if (result != CUDA_SUCCESS)
        return result;
    struct scratch_block *last = *found = largest_of_capture(resources, capture);
    if (last && last->bytes >= bytes)
        return CUDA_SUCCESS;

    if (!(*found = smallest_unused(resources, bytes))) {
        int64_t room = room_for_graphs(resources),
                doubled = last ? least(2 * last->bytes, GRAPH_BUDGET) : 0;
        result = allocate(resources, most(bytes, least(doubled, room / 8)), found);
    }
    return result == CUDA_SUCCESS ? give_to_graph(*found, graph, capture) : result;
}

CUresult block_for_graph(struct repair *repair, int64_t bytes, CUdeviceptr *address,
                         struct scratch_slot **slot)
{
    struct scratch_block *block;
    lock_take(&repair->resources->blocks_lock);
    CUresult result = find_for_graph(repair, bytes, &block);
    lock_release(&repair->resources->blocks_lock);
    if (result == CUDA_SUCCESS) {
        *address = block->address;
        *slot = &block->slot;
    }
    return result;
}

CUresult block_for_streams(struct repair *repair, int64_t bytes, int64_t budget,
                           CUdeviceptr *address)
{
    struct context_resources *resources = repair->resources;
    CUresult result = CUDA_SUCCESS;
    lock_take(&resources->blocks_lock);
    struct scratch_block *kept = resources->blocks;
    while (kept && kept->state != ON_STREAMS)
        kept = kept->next;

    /* It is made as large as the budget where there is room, so that it seldom has to grow. */
    struct scratch_block *block = kept;
    if ((!kept || kept->bytes < bytes) &&
        (bytes >= budget || allocate(resources, budget, &block) != CUDA_SUCCESS))
        result = allocate(resources, bytes, &block);
    if (result == CUDA_SUCCESS) {
        if (kept)
            kept->state = OUTGROWN;
        block->state = ON_STREAMS;
        *address = block->address;
    }
    lock_release(&resources->blocks_lock);
    return result;
}

/* Returns one block at a time, so that no lock is held while cuMemFree synchronizes. */
static CUdeviceptr take_unused(struct context_resources *resources, struct scratch_slot *slot,
                               int64_t budget)
{
    CUdeviceptr address = 0;
    if (!lock_try(&slot->lock))
        return 0;
    lock_take(&resources->blocks_lock);
    FOR_EACH_BLOCK (block, resources) {
        enum block_state state = block->state;
        if (state == UNUSED || state == OUTGROWN ||
            (state == ON_STREAMS && block->bytes > budget)) {
            address = block->address;
            block->bytes = 0;
            block->state = EMPTY;
            break;
        }
    }
    lock_release(&resources->blocks_lock);
    lock_release(&slot->lock);
    return address;
}

void blocks_free_unused(struct context_resources *resources, struct scratch_slot *slot,
                        int64_t budget)
{
    for (CUdeviceptr address; (address = take_unused(resources, slot, budget));)
        DRIVER(cuMemFree, address);
}
