// Under --fix on a GPU: times each rescued launch against the same work written with a grid-stride
// loop. Both run in turns, and their results are compared.
#include <cooperative_groups.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

constexpr unsigned ELEMENTS = 1 << 23, THREADS = 256;
constexpr double TARGET = 1.5;

// A weighted sum of neighbours. With 3 it is bound by memory, and with 65 by its loads from the
// cache.
template <int TAPS> __device__ float smoothed(const float *from, unsigned i)
{
    float sum = 0;
    for (int tap = 0; tap < TAPS; tap++)
        sum = fmaf(from[(i + tap) % ELEMENTS], 1.0f / TAPS, sum);
    return sum;
}

template <int TAPS, bool STRIDES> __device__ void smooth(const float *from, float *to)
{
    unsigned i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    do
        to[i] = smoothed<TAPS>(from, i);
    while (STRIDES && (i += gridDim.x * blockDim.x) < ELEMENTS);
}

template <int TAPS, bool STRIDES> __global__ void one_pass(float *a, float *b, int)
{
    smooth<TAPS, STRIDES>(b, a);
}

template <int TAPS, bool STRIDES> __global__ void three_passes(float *a, float *b, int)
{
    smooth<TAPS, STRIDES>(b, a);
    cooperative_groups::this_grid().sync();
    smooth<TAPS, STRIDES>(a, b);
    cooperative_groups::this_grid().sync();
    smooth<TAPS, STRIDES>(b, a);
}

template <int TAPS, bool STRIDES> __global__ void passes_in_a_loop(float *a, float *b, int passes)
{
#pragma unroll 1
    for (int pass = 0; pass < passes; pass++) {
        smooth<TAPS, STRIDES>(pass % 2 ? a : b, pass % 2 ? b : a);
        cooperative_groups::this_grid().sync();
    }
}

#define BOTH(kernel, taps)                                      \
    {                                                           \
        (void *)kernel<taps, true>, (void *)kernel<taps, false> \
    }

const struct {
    const char *name;
    void *kernels[2];
    bool cooperative, has_target;
    dim3 grid = ELEMENTS / THREADS, block = THREADS;
} cases[] = {
    {"2 grid barriers, 65 loads a pass", BOTH(three_passes, 65), true, true},
    {"2 grid barriers, 3 loads a pass", BOTH(three_passes, 3), true, true},
    {"21 grid barriers in a loop, 65 loads a pass", BOTH(passes_in_a_loop, 65), true, false},
    {"21 grid barriers in a loop, 3 loads a pass", BOTH(passes_in_a_loop, 3), true, false},
    {"blocks of 2048, 65 loads", BOTH(one_pass, 65), false, false, ELEMENTS / 2048, 2048},
    {"a grid with y of 131072, 65 loads", BOTH(one_pass, 65), false, false, {1, ELEMENTS / 64}, 64},
};

static float *a, *b;

static double milliseconds(decltype(*cases) each, bool rescued, int repeats)
{
    int passes = 21, per_sm, sms;
    void *arguments[] = {&a, &b, &passes}, *kernel = each.kernels[rescued];
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel, THREADS, 0);
    dim3 grid = rescued ? each.grid : per_sm * sms, block = rescued ? each.block : THREADS;
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; i++)
        if (each.cooperative)
            cudaLaunchCooperativeKernel(kernel, grid, block, arguments, 0, nullptr);
        else
            cudaLaunchKernel(kernel, grid, block, arguments, 0, nullptr);
    cudaDeviceSynchronize();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
               .count() /
           repeats;
}

static std::vector<float> result(decltype(*cases) each, bool rescued)
{
    std::vector<float> values(ELEMENTS);
    for (unsigned i = 0; i < ELEMENTS; i++)
        values[i] = i * 2654435761u >> 20;
    cudaMemcpy(b, values.data(), 4 * ELEMENTS, cudaMemcpyHostToDevice);
    milliseconds(each, rescued, 1);
    cudaMemcpy(values.data(), a, 4 * ELEMENTS, cudaMemcpyDeviceToHost);
    return values;
}

int main()
{
    bool missed = false;
    cudaMalloc(&a, 4 * ELEMENTS);
    cudaMalloc(&b, 4 * ELEMENTS);
    puts("| launch | by hand, ms | rescued, ms | ratio |\n|---|---|---|---|");
    for (const auto &each : cases) {
        std::vector<double> times[2];
        if (result(each, false) != result(each, true) || cudaGetLastError())
            return printf("%s: failed, or the results differ\n", each.name), 2;
        for (int turn = 0; turn < 18; turn++)
            times[turn % 2].push_back(milliseconds(each, turn % 2, 10));
        for (auto &side : times)
            std::sort(side.begin(), side.end());
        double ratio = times[1][4] / times[0][4];
        printf("| %s | %.3f | %.3f | %.2f |\n", each.name, times[0][4], times[1][4], ratio);
        missed |= each.has_target && ratio > TARGET;
    }
    return missed;
}
