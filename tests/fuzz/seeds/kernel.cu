// A little of all that the PTX parser and its passes handle.
#include <cooperative_groups.h>

__device__ int total;
__constant__ int step[2];

__device__ __noinline__ int pass(int2 pair, int *own)
{
    cooperative_groups::this_grid().sync();
    return own[pair.x] + atomicAdd(&total, pair.y);
}

extern "C" __global__ void k(int2 *data)
{
    __shared__ int held[32];
    int own[4] = {step[0], step[1]};
#pragma unroll 1
    for (int i = 0; i < held[0]; i++)
        held[threadIdx.x] = pass(data[i], own);
}
