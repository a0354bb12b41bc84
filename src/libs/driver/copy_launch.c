#include "libs/driver/copy_launch.h"

#include "loader/driver.h"
#include "repair/scratch.h"
#include "util/safe_read.h"

#include <stdlib.h>

/* A round of the WHILE node costs several launches, and a phase with nothing to do about one. */
enum { PHASES_IN_ROUND = 4, WARP = 32 };

struct job {
    struct repair *repair;
    const struct loaded_copy *copy;
    struct copy_arguments arguments;
    CUDA_KERNEL_NODE_PARAMS_v3 kernel;
};

/* The start of the buffer that `extra` describes, or NULL. */
static const char *packed_parameters(void *const *extra, size_t *size)
{
    const char *buffer = NULL;
    void *pair[2];
    for (int i = 0; i < 2 && safe_read(pair, bytes_past(extra, i * sizeof pair), sizeof pair);
         i++) {
        if (pair[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = pair[1];
        else if (pair[0] != CU_LAUNCH_PARAM_BUFFER_SIZE || !safe_read(size, pair[1], sizeof *size))
            return NULL;
    }
    return buffer;
}

/* The driver refused the launch before it read them, so nothing has shown them to be there. */
static bool gather_parameters(struct job *job)
{
    const struct loaded_copy *copy = job->copy;
    const struct call *call = job->repair->call;
    void **listed = call_pointer(call, "kernelParams args"), **extra = call_pointer(call, "extra");
    void **pointers = job->repair->held.on_host = job->kernel.kernelParams =
        calloc(copy->parameter_count + 1, sizeof *pointers);
    size_t size = 0;
    const char *packed = extra ? packed_parameters(extra, &size) : NULL;
    bool readable = pointers && !(listed && extra) &&
                    (!copy->parameter_count || packed ||
                     safe_read(pointers, listed, copy->parameter_count * sizeof *pointers));
    for (unsigned i = 0; readable && i < copy->parameter_count; i++) {
        const struct copy_parameter *parameter = &copy->parameters[i];
        if (packed)
            pointers[i] = (void *)bytes_past(packed, parameter->offset);
        readable = (!packed || parameter->offset + parameter->bytes <= size) &&
                   is_readable(pointers[i], parameter->bytes);
    }
    if (!readable)
        return repair_fail(job->repair, "its parameters cannot be read");
    pointers[copy->parameter_count] = &job->arguments;
    return true;
}

static int64_t take_state(struct job *job, const struct copy_geometry *geometry)
{
    const struct state_size *size = &job->copy->needs.state;
    struct copy_arguments *arguments = &job->arguments;
    int64_t blocks = volume(geometry->grid);
    arguments->shared_bytes =
        size->static_shared_words * 4 +
        (size->has_dynamic_shared ? (uint32_t)round_up(job->kernel.sharedMemBytes, 4) : 0);
    int64_t of_threads = product(round_up(product(blocks, volume(geometry->block)), WARP),
                                 (int64_t)size->thread_words * 4);
    int64_t of_blocks = product(blocks, arguments->shared_bytes),
            total = sum(of_threads, of_blocks);
    if (total > scratch_budget(job->repair))
        repair_fail(
            job->repair,
            "its threads' state would take %s between grid barriers, and a repair may take %s",
            byte_size((uint64_t)total).text, byte_size((uint64_t)scratch_budget(job->repair)).text);
    else
        SCRATCH_TAKE(job->repair, {&arguments->thread_state, of_threads},
                     {&arguments->shared_state, of_blocks}, {&arguments->unfinished, 4});
    return total;
}

static void copy_constants(struct job *job)
{
    const struct copy_constant *constant = job->copy->constants;
    for (unsigned i = 0; i < job->copy->constant_count && !repair_has_failed(job->repair);
         i++, constant++)
        repair_check(job->repair, "copying its __constant__ variables",
                     DRIVER(cuMemcpyDtoDAsync, constant->copy, constant->original, constant->bytes,
                            job->repair->stream));
}

static void launch_phases(struct job *job, unsigned count)
{
    const CUDA_KERNEL_NODE_PARAMS_v3 *kernel = &job->kernel;
    for (unsigned i = 0; i < count && !repair_has_failed(job->repair); i++) {
        job->arguments.phase = !i ? FIRST_PHASE : i + 1 == count ? FINAL_PHASE : LATER_PHASE;
        job->repair->fix.wrote |= repair_check(
            job->repair, "launching its copy",
            DRIVER(cuLaunchKernel, kernel->func, kernel->gridDimX, kernel->gridDimY,
                   kernel->gridDimZ, kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ,
                   kernel->sharedMemBytes, job->repair->stream, kernel->kernelParams, NULL));
    }
}

/* The end of a chain of nodes. */
struct chain {
    CUgraph graph;
    const CUgraphNode *dependencies;
    const CUgraphEdgeData *edges;
    size_t count;
    CUgraphNode last;
};

static bool append_node(struct job *job, struct chain *chain, CUgraphNodeParams *parameters)
{
    CUgraphNode node;
    if (repair_has_failed(job->repair) ||
        !repair_check(job->repair, "cuGraphAddNode",
                      DRIVER(cuGraphAddNode_v2, &node, chain->graph, chain->dependencies,
                             chain->edges, chain->count, parameters)))
        return false;
    *chain = (struct chain){chain->graph, &chain->last, NULL, 1, node};
    return true;
}

static bool append_phase(struct job *job, struct chain *chain, enum phase phase)
{
    job->arguments.phase = phase;
    return append_node(
        job, chain, &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel = job->kernel});
}

/* `unfinished` starts with any value, which costs at most one more round. */
static void append_phases_in_loop(struct job *job, struct chain *chain)
{
    CUgraphNodeParams loop = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    CUgraphConditionalHandle *handle = &loop.conditional.handle;
    loop.conditional.type = CU_GRAPH_COND_TYPE_WHILE;
    loop.conditional.size = 1;
    DRIVER(cuCtxGetCurrent, &loop.conditional.ctx);
    if (!repair_check(job->repair, "cuGraphConditionalHandleCreate",
                      DRIVER(cuGraphConditionalHandleCreate, handle, chain->graph,
                             loop.conditional.ctx, 1, CU_GRAPH_COND_ASSIGN_DEFAULT)))
        return;
    job->repair->fix.wrote |= append_phase(job, chain, FIRST_PHASE) && job->repair->captured;
    if (!append_node(job, chain, &loop))
        return;
    struct chain round = {.graph = loop.conditional.phGraph_out[0]};
    for (int i = 1; i <= PHASES_IN_ROUND; i++)
        append_phase(job, &round, i == PHASES_IN_ROUND ? LAST_PHASE_OF_ROUND : LATER_PHASE);
    CUDA_KERNEL_NODE_PARAMS_v3 next_round = {job->copy->next_round,
                                             1,
                                             1,
                                             1,
                                             1,
                                             1,
                                             1,
                                             .kernelParams =
                                                 (void *[]){handle, &job->arguments.unfinished}};
    append_node(job, &round,
                &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel = next_round});
}

static void capture_loop(struct job *job)
{
    struct repair *repair = job->repair;
    struct chain chain = {0};
    CUstreamCaptureStatus status;
    if (repair_check(repair, "cuStreamGetCaptureInfo",
                     DRIVER(cuStreamGetCaptureInfo_v3, repair->stream, &status, NULL, &chain.graph,
                            &chain.dependencies, &chain.edges, &chain.count)))
        append_phases_in_loop(job, &chain);
    if (!repair_has_failed(repair))
        repair_check(repair, "cuStreamUpdateCaptureDependencies",
                     DRIVER(cuStreamUpdateCaptureDependencies_v2, repair->stream, &chain.last, NULL,
                            1, CU_STREAM_SET_CAPTURE_DEPENDENCIES));
}

/* The driver frees a graph that is destroyed in flight once it has run. */
static void launch_loop(struct job *job)
{
    struct repair *repair = job->repair;
    struct chain chain = {0};
    CUgraphExec executable;
    if (!repair_check(repair, "cuGraphCreate", DRIVER(cuGraphCreate, &chain.graph, 0)))
        return;
    append_phases_in_loop(job, &chain);
    if (!repair_has_failed(repair) &&
        repair_check(repair, "cuGraphInstantiate",
                     DRIVER(cuGraphInstantiateWithFlags, &executable, chain.graph, 0))) {
        repair->fix.wrote = repair_check(repair, "cuGraphLaunch",
                                         DRIVER(cuGraphLaunch, executable, repair->stream));
        DRIVER(cuGraphExecDestroy, executable);
    }
    DRIVER(cuGraphDestroy, chain.graph);
}

int64_t copy_launch(struct repair *repair, const struct loaded_copy *copy,
                    const struct launch *asked, const struct copy_geometry *geometry)
{
    const uint32_t *grid = geometry->grid, *block = geometry->block;
    struct job job = {repair,
                      copy,
                      {.pieces = geometry->pieces},
                      {copy->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                       .sharedMemBytes = (unsigned)asked->shared}};
    memcpy(job.arguments.grid, asked->grid, sizeof asked->grid);
    memcpy(job.arguments.block, asked->block, sizeof asked->block);
    memcpy(job.arguments.globals, copy->globals, sizeof copy->globals);
    int64_t scratch =
        gather_parameters(&job) && copy->needs.barrier_count ? take_state(&job, geometry) : 0;
    copy_constants(&job);
    if (repair_has_failed(repair))
        return 0;
    if (!copy->needs.barrier_in_loop)
        launch_phases(&job, copy->needs.barrier_count + 1);
    else if (repair->captured)
        capture_loop(&job);
    else
        launch_loop(&job);
    return scratch;
}
