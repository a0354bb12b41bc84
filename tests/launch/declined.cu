// Kernels of which no copy may be made, for one change or for any.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

namespace cg = cooperative_groups;

#define KERNEL(name) extern "C" __global__ void name(int *data)
#define SPECIAL(name)                                          \
    [] {                                                       \
        int value;                                             \
        asm volatile("mov.u32 %0, %%" name ";" : "=r"(value)); \
        return value;                                          \
    }()

KERNEL(plain)
{
    data[threadIdx.x + blockIdx.y] = 1;
}

KERNEL(shares)
{
    __shared__ int held[64];
    held[threadIdx.x % 64] = *data;
    data[threadIdx.x] = held[*data];
}

__device__ __noinline__ void meet()
{
    __syncthreads();
}
KERNEL(meets)
{
    meet();
}
KERNEL(reads_warp_id)
{
    *data = SPECIAL("warpid");
}

extern "C" __global__ void __launch_bounds__(256) bounded(int *data)
{
    cg::this_grid().sync();
    data[threadIdx.x] = 1;
}

KERNEL(reads_sm_id)
{
    cg::this_grid().sync();
    *data = SPECIAL("smid");
}

KERNEL(copies_asynchronously)
{
    __shared__ int held[64];
    __pipeline_memcpy_async(held + threadIdx.x, data, 4);
    __pipeline_commit();
    cg::this_grid().sync();
    __pipeline_wait_prior(0);
    data[1] = held[*data];
}

KERNEL(arrives)
{
    asm volatile("bar.arrive 1, 64;");
    cg::this_grid().sync();
}

struct table {
    int values[8];
};
extern "C" __global__ void points_to_a_parameter(const int **kept,
                                                 const __grid_constant__ table from)
{
    kept[0] = from.values;
    cg::this_grid().sync();
    kept[*kept[0]] = nullptr;
}

KERNEL(waits_for_a_flag)
{
    cg::this_grid().sync();
    while (!*(volatile int *)data) {
    }
}

KERNEL(waits_with_an_atomic)
{
    cg::this_grid().sync();
    while (atomicAdd(data, 0) < gridDim.x) {
    }
}

KERNEL(waits_with_a_fence)
{
    cg::this_grid().sync();
    while (!*data)
        __threadfence();
}

KERNEL(waits_on_a_semaphore)
{
    cg::this_grid().sync();
    while (atomicAdd(data, 1) > 3)
        atomicAdd(data, -1);
}

KERNEL(waits_through_shared_memory)
{
    __shared__ int seen;
    cg::this_grid().sync();
    do {
        __syncthreads();
        if (threadIdx.x == 0)
            seen = *(volatile int *)data;
        __syncthreads();
    } while (!seen);
}

KERNEL(waits_in_a_tile_of_warps)
{
    cg::this_grid().sync();
    cg::tiled_partition<64>(cg::this_thread_block()).sync();
}

KERNEL(waits_in_its_block)
{
    if (threadIdx.x == 2047)
        atomicExch(data, 1);
    while (!atomicOr(data, 0)) {
    }
}

__device__ __noinline__ int descend(int depth)
{
    cg::this_grid().sync();
    return depth ? descend(depth - 1) * descend(depth - 2) + 1 : 0;
}
KERNEL(recurses)
{
    *data = descend(*data);
}

__device__ int twice(int value)
{
    return 2 * value;
}
__device__ int (*chosen)(int) = twice;
KERNEL(calls_indirectly)
{
    *data = chosen(*data);
}

KERNEL(reads_a_texture)
{
    *data = tex1Dfetch<int>(*(cudaTextureObject_t *)data, 0);
}
KERNEL(uses_its_cluster)
{
    *data = cg::this_cluster().block_rank();
}
extern "C" __global__ void __cluster_dims__(2) has_cluster_size(int *data)
{
    *data = 1;
}
KERNEL(has_an_unknown_instruction)
{
    asm volatile("griddepcontrol.wait;");
}
KERNEL(has_an_unknown_register)
{
    *data = SPECIAL("pm0");
}

#ifdef __CUDACC_RDC__
__device__ int elsewhere(int value);
KERNEL(calls_another_file)
{
    *data = elsewhere(*data);
}
#endif
