// random_faults SEED: one kernel faults amid other work, on random streams and threads. Prints the
// line that launched it. The same kernel is launched from other lines too, and does no harm there.
#include <cassert>
#include <cstdio>
#include <random>
#include <thread>
#include <vector>

enum Kind { HARMLESS, STORE, LOAD, MISALIGNED, SHARED, ASSERT, TRAP, KINDS };

__global__ void act(int *data, int kind, long far)
{
    __shared__ volatile int held[32];
    if (kind == STORE)
        data[far] = 1;
    if (kind == LOAD)
        *data = data[far];
    if (kind == MISALIGNED)
        *(int *)((char *)data + far % 4 + 1) = 1;
    if (kind == SHARED)
        *data = held[far >> 16];
    assert(kind != ASSERT);
    if (kind == TRAP)
        __trap();
}

__global__ void add(int *data)
{
    data[threadIdx.x] += 1;
}

__global__ void linger(int microseconds)
{
    while (microseconds--)
        __nanosleep(1000);
}

static int *data, *pinned;

static void harmless_work(std::mt19937 &dice, cudaStream_t stream, int count)
{
    while (count--) {
        switch (dice() % 10) {
        case 0:
            cudaMemsetAsync(data, 0, 4096, stream);
            break;
        case 1:
            cudaMemcpyAsync(pinned, data, 64, cudaMemcpyDeviceToHost, stream);
            break;
        case 2:
            cudaMemcpyAsync(data, pinned, 64, cudaMemcpyHostToDevice, stream);
            break;
        case 3:
            cudaMemcpyAsync(data + 1024, data, 4096, cudaMemcpyDeviceToDevice, stream);
            break;
        case 4:
        case 5:
            act<<<1, 32, 0, stream>>>(data, HARMLESS, 0);
            break;
        default:
            add<<<4, 64, 0, stream>>>(data);
        }
    }
}

static void guilty_work(std::mt19937 &dice, cudaStream_t stream)
{
    int kind = 1 + dice() % (KINDS - 1), line = 0;
    linger<<<1, 1, 0, stream>>>(20000);
    harmless_work(dice, stream, dice() % 200);
    if (dice() % 2)
        act<<<1, 32, 0, stream>>>(data, kind, 1L << 33), line = __LINE__;
    else
        act<<<64, 64, 0, stream>>>(data, kind, 1L << 33), line = __LINE__;
    harmless_work(dice, stream, dice() % 3 ? dice() % 700 : 0);
    printf("random_faults.cu:%d\n", line);
}

int main(int, char **arguments)
{
    std::mt19937 dice(atoi(arguments[1]));
    std::vector<cudaStream_t> streams(1 + dice() % 12);
    cudaMalloc(&data, 1 << 20);
    cudaMallocHost(&pinned, 64);
    for (size_t i = 1; i < streams.size(); i++)
        cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking);
    // Loading a kernel waits for the GPU, so each is used once first.
    linger<<<1, 1>>>(1);
    harmless_work(dice, nullptr, 60);
    if (dice() % 2)
        cudaDeviceSynchronize();

    std::vector<std::thread> threads;
    for (int i = 0, count = 1 + dice() % 4; i < count; i++)
        threads.emplace_back([&streams, i, seed = dice()] {
            std::mt19937 own(seed);
            for (int round = 0; round < 3; round++)
                harmless_work(own, streams[own() % streams.size()], own() % 100);
            if (i == 0)
                guilty_work(own, streams[own() % streams.size()]);
        });
    for (std::thread &thread : threads)
        thread.join();
    return cudaDeviceSynchronize() == cudaSuccess;
}
