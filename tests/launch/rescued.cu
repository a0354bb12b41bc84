// rescued [capture] NAME...: launches each kernel beyond a limit, and checks every word that it
// should write. A kernel's name starts with the change that its copy needs.
#include <cooperative_groups.h>
#include <cuda_fp16.h>

#include <cassert>
#include <cstdio>
#include <cstring>
#include <vector>

namespace cg = cooperative_groups;

constexpr unsigned WORDS = 1 << 20, LARGE_GRID = WORDS / 128;

struct Mixed {
    char small;
    double half;
    unsigned table[5];
};

__device__ unsigned bias = 5, counter;
__constant__ unsigned factors[4];
__managed__ unsigned managed;

__device__ __noinline__ unsigned global_rank()
{
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    return block * blockDim.x * blockDim.y * blockDim.z + thread;
}

__host__ __device__ __noinline__ unsigned digits(unsigned value)
{
    return value < 10 ? 1 : digits(value / 10) * 2 + digits(value / 1000);
}

__host__ __device__ unsigned far_from(unsigned i)
{
    return (i + WORDS / 2 + 77) % WORDS;
}

// Publishes a value, and gives that of a thread in a block which cannot be resident with this one.
__device__ __noinline__ unsigned exchange(unsigned *out, unsigned value)
{
    out[WORDS + global_rank()] = value;
    cg::this_grid().sync();
    value = out[WORDS + far_from(global_rank())];
    cg::this_grid().sync();
    return value;
}

#define KERNEL(name) extern "C" __global__ void name(unsigned *out, Mixed mixed)

KERNEL(block_of_three_dimensions)
{
    if (global_rank() < WORDS)
        out[global_rank()] = global_rank() + mixed.table[global_rank() % 5];
}

KERNEL(block_with_variables)
{
    out[global_rank()] = bias + managed + factors[threadIdx.x % 4];
    if (global_rank() == 2047)
        counter = 99;
}

KERNEL(block_with_warp_functions)
{
    unsigned sum = global_rank();
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_xor_sync(~0u, sum, distance);
    out[global_rank()] = sum + __popc(__ballot_sync(~0u, threadIdx.x % 2));
}

KERNEL(block_with_calls)
{
    unsigned i = global_rank();
    assert(i < WORDS);
    if (i == 2047)
        printf("thread %u of %u\n", threadIdx.x, blockDim.x);
    out[i] = digits(i) + (sin(mixed.half + i) <= 1) +
             (unsigned)__half2float(__hadd(__float2half(1), __float2half(2)));
}

KERNEL(block_with_a_work_queue)
{
    for (unsigned i; (i = atomicAdd(&out[WORDS], 1)) < WORDS;)
        out[i] = i;
}

KERNEL(flat_block_that_shares)
{
    __shared__ unsigned held[256];
    unsigned thread = threadIdx.z * 2 + threadIdx.x;
    held[thread] = global_rank();
    __syncthreads();
    out[global_rank()] = held[255 - thread];
}

KERNEL(grid_in_y_and_z)
{
    if (global_rank() < WORDS)
        out[global_rank()] = blockIdx.y + (blockIdx.y >> 16) + 7 * blockIdx.z + gridDim.y;
}

__host__ __device__ unsigned stir(unsigned seed, unsigned rounds)
{
    unsigned held[100], sum = 0;
#pragma unroll
    for (int i = 0; i < 100; i++)
        held[i] = seed + i;
    while (rounds--)
#pragma unroll
        for (int i = 0; i < 100; i++)
            held[i] = held[i] * held[(i + 37) % 100] + 1;
#pragma unroll
    for (int i = 0; i < 100; i++)
        sum += held[i] * i;
    return sum;
}

KERNEL(registers_for_a_hundred_values)
{
    out[global_rank()] = stir(global_rank() % 1024, mixed.small);
}

KERNEL(phases_in_a_called_function)
{
    out[global_rank()] = exchange(out, global_rank() * 3) + bias + factors[1] + mixed.table[4];
}

KERNEL(phases_in_a_loop)
{
    unsigned value = global_rank();
    for (int round = 0; round < 2 * mixed.small + 1; round++)
        value = exchange(out, value) + 1;
    out[global_rank()] = value;
}

KERNEL(phases_with_shared_and_local_memory)
{
    extern __shared__ unsigned dynamic[];
    __shared__ unsigned char odd[131];
    unsigned own[9], i = global_rank();
    for (unsigned j = 0; j < 9; j++)
        own[(i + j) % 9] = j;
    dynamic[threadIdx.x] = i;
    odd[threadIdx.x + 3] = threadIdx.x;
    if (threadIdx.x % 3 == 1)
        return;
    cg::this_grid().sync();
    out[i] = dynamic[threadIdx.x ^ 1] + odd[130 - threadIdx.x] + own[(i + mixed.small) % 9];
}

KERNEL(phases_of_a_grid_in_y)
{
    out[global_rank()] = exchange(out, blockIdx.y);
}

KERNEL(phases_until_all_agree)
{
    cg::grid_group grid = cg::this_grid();
    volatile unsigned *total = out + WORDS;
    for (bool done = false; !done; grid.sync()) {
        out[global_rank()]++;
        if (threadIdx.x == 0)
            atomicAdd(out + WORDS, 1);
        grid.sync();
        done = *total >= 3 * gridDim.x;
    }
}

#define WANT(value) [](unsigned i) -> unsigned { return value; }
#define CASE(name, ...)                  \
    {                                    \
#name, (void *)name, __VA_ARGS__ \
    }

const struct {
    const char *name;
    void *kernel;
    dim3 grid, block;
    unsigned (*want)(unsigned i);
} cases[] = {
    CASE(block_of_three_dimensions, {5, 11, 7}, {37, 9, 9}, WANT(i + 10 * (i % 5 + 1))),
    CASE(block_with_variables, WORDS / 2048, 2048, WANT(6 + 1000 + 2 + i % 4)),
    CASE(block_with_warp_functions, WORDS / 4096, {64, 64}, WANT(i / 32 * 1024 + 496 + 16)),
    CASE(block_with_calls, WORDS / 2048, 2048, WANT(digits(i) + 4)),
    CASE(block_with_a_work_queue, 3, 1025, WANT(i)),
    CASE(flat_block_that_shares, WORDS / 256, {2, 1, 128}, WANT(i ^ 255)),
    CASE(grid_in_y_and_z, {2, 70001, 4}, 2,
         WANT(i / 4 % 70001 + (i / 4 % 70001 >> 16) + 7 * (i / 4 / 70001) + 70001)),
    CASE(registers_for_a_hundred_values, WORDS / 1024, 1024, WANT(stir(i % 1024, 3))),
    CASE(phases_in_a_called_function, {32, 16, 16}, {8, 4, 4}, WANT(far_from(i) * 3 + 6 + 3 + 50)),
    CASE(phases_in_a_loop, LARGE_GRID, 128, WANT((i + 7 * far_from(0)) % WORDS + 7)),
    CASE(phases_with_shared_and_local_memory, LARGE_GRID, 128,
         WANT(i % 128 % 3 == 1 ? 0 : (i ^ 1) + 127 - i % 128 + 3)),
    CASE(phases_of_a_grid_in_y, {1, WORDS / 8}, 8, WANT(far_from(i) / 8)),
    CASE(phases_until_all_agree, LARGE_GRID, 128, WANT(3)),
};

// Twice, since a second launch finds the copy, and the scratch, as the first has left them.
static const char *run(decltype(*cases) each, cudaStream_t stream, unsigned *out)
{
    Mixed mixed = {3, 0.5, {10, 20, 30, 40, 50}};
    void *arguments[] = {&out, &mixed};
    std::vector<unsigned> got(WORDS);
    for (int time = 0; time < 2; time++) {
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        if (stream)
            cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        cudaMemsetAsync(out, 0, 8 * WORDS, stream);
        if (strncmp(each.name, "phases", 6) == 0)
            cudaLaunchCooperativeKernel(each.kernel, each.grid, each.block, arguments, 514, stream);
        else
            cudaLaunchKernel(each.kernel, each.grid, each.block, arguments, 0, stream);
        if (stream && !cudaStreamEndCapture(stream, &graph) &&
            !cudaGraphInstantiateWithFlags(&executable, graph, 0))
            for (int replay = 0; replay < 2; replay++)
                cudaGraphLaunch(executable, stream);
        cudaMemcpyAsync(got.data(), out, 4 * WORDS, cudaMemcpyDeviceToHost, stream);
        cudaStreamSynchronize(stream);
        if (cudaPeekAtLastError())
            return cudaGetErrorName(cudaGetLastError());
        for (unsigned i = 0; i < WORDS; i++)
            if (got[i] != each.want(i))
                return "wrong";
    }
    cudaMemcpyFromSymbol(got.data(), counter, 4);
    return each.kernel != (void *)block_with_variables || got[0] == 99 ? "right" : "wrong";
}

int main(int count, char **arguments)
{
    cudaStream_t stream = nullptr;
    unsigned *out, values[] = {2, 3, 4, 5, 6};
    cudaMalloc(&out, 8 * WORDS);
    cudaMemcpyToSymbol(factors, values, 16);
    cudaMemcpyToSymbol(bias, values + 4, 4);
    managed = 1000;
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "capture") == 0)
            cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        for (const auto &each : cases)
            if (strncmp(each.name, arguments[i], strlen(arguments[i])) == 0)
                printf("%s %s\n", each.name, run(each, stream, out));
    }
}
