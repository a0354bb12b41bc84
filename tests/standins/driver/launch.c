// Launches are checked as the real driver checks them. Only PTX with parameters computes.
#include "driver.h"
#include "interpreter/interpreter.h"

#include <limits.h>

enum { PORTABLE_CLUSTER_BLOCKS = 8, MAX_CLUSTER_BLOCKS = 16 };

struct launch {
    struct extent grid, block, cluster;
    unsigned dynamic_shared;
    bool cooperative;
    void **parameters, **extra;
};

static uint64_t volume(struct extent extent)
{
    return (uint64_t)extent.x * extent.y * extent.z;
}

static bool is_within(struct extent extent, unsigned x, unsigned y, unsigned z)
{
    return extent.x && extent.y && extent.z && extent.x <= x && extent.y <= y && extent.z <= z;
}

static CUresult check_cluster(const struct launch *launch, CUfunction function)
{
    struct extent cluster = launch->cluster, grid = launch->grid;
    if (!cluster.x && !cluster.y && !cluster.z)
        return CUDA_SUCCESS;
    unsigned limit = function->allows_large_clusters ? MAX_CLUSTER_BLOCKS : PORTABLE_CLUSTER_BLOCKS;
    if (gpu.architecture < 90)
        limit = 1;
    bool valid = is_within(cluster, limit, limit, limit) && volume(cluster) <= limit &&
                 grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0;
    return valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

static CUresult check_launch(const struct launch *launch, CUfunction function)
{
    REQUIRE_VALUE(is_within(launch->grid, INT_MAX, MAX_GRID_YZ, MAX_GRID_YZ));
    REQUIRE_VALUE(is_within(launch->block, MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_Z));
    int threads = (int)volume(launch->block);
    REQUIRE_VALUE(threads <= MAX_BLOCK_THREADS && threads <= function->traits.max_threads);
    REQUIRE_VALUE((int64_t)launch->dynamic_shared <= function->dynamic_shared_limit);
    REQUIRE(threads <= max_threads_for_registers(function), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    TRY(check_cluster(launch, function));
    if (!launch->cooperative)
        return CUDA_SUCCESS;
    REQUIRE(gpu.architecture >= 60, CUDA_ERROR_NOT_SUPPORTED);
    int cluster = (int)volume(launch->cluster);
    int resident =
        cluster
            ? resident_clusters(function, threads, launch->dynamic_shared, cluster) * cluster
            : blocks_per_sm(function, threads, launch->dynamic_shared) * context_multiprocessors();
    REQUIRE(volume(launch->grid) <= (uint64_t)resident, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    return CUDA_SUCCESS;
}

// Under capture too the kernel runs at once, to stay in order with the stand-in libraries' calls.
static CUresult interpret(const struct launch *launch, CUfunction function, CUstream stream)
{
    if (!function->program)
        function->program = translate_kernel(function->ptx, function->name);
    REQUIRE(function->program, CUDA_ERROR_OUT_OF_MEMORY);
    char arguments[MAX_PARAMETER_BYTES];
    TRY(pack_arguments(function->program, launch->parameters, launch->extra, arguments));
    struct capture *capture;
    TRY(use_stream(&stream, &capture));
    fault_context(stream->context, run_program(function->program, launch->grid, launch->block,
                                               arguments, stream->context));
    return CUDA_SUCCESS;
}

static CUresult start(const struct launch *launch, CUfunction function, CUstream stream)
{
    ENTER_CONTEXT();
    TRY(resolve_function(&function));
    TRY(check_launch(launch, function));
    CUstream resolved = stream;
    TRY(resolve_stream(&resolved));
    // A library's kernels belong to no context.
    CUcontext owner = function->handle.made_in;
    REQUIRE(!owner || owner == resolved->context, CUDA_ERROR_INVALID_HANDLE);
    struct work work = {.action = RUN_KERNEL, .fault = function->traits.fault};
    TRY(function->ptx ? interpret(launch, function, stream) : submit_work(&work, stream));
    count_launch(resolved);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **parameters, void **extra)
{
    ENTER_CONTEXT();
    REQUIRE_VALUE(!parameters || !extra);
    struct launch launch = {
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
        .dynamic_shared = shared, .parameters = parameters,
        .extra = extra,
    };
    return start(&launch, function, stream);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared, CUstream stream,
                                   void **parameters)
{
    struct launch launch = {
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, .dynamic_shared = shared,
        .cooperative = true,      .parameters = parameters,
    };
    return start(&launch, function, stream);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **extra)
{
    ENTER_CONTEXT();
    REQUIRE_VALUE(config && (config->numAttrs == 0 || config->attrs) && (!parameters || !extra));
    struct launch launch = {
        .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
        .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
        .dynamic_shared = config->sharedMemBytes,
        .parameters = parameters,
        .extra = extra,
    };
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttributeValue *value = &config->attrs[i].value;
        REQUIRE_VALUE((int)config->attrs[i].id <= LAST_LAUNCH_ATTRIBUTE);
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            launch.cooperative = value->cooperative;
        else if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            launch.cluster =
                (struct extent){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
    }
    return start(&launch, function, config->hStream);
}
