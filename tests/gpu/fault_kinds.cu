// Makes one kind of fault on the GPU, and exits with 1 if the synchronization reports it.
// Usage: fault_kinds KIND
#include <cassert>
#include <cstdio>
#include <string>

const long MIB = 1 << 20, FAR = 1L << 40;

__global__ void load(int *to, void *from)
{
    *to = *(volatile int *)from;
}
__global__ void store(void *to)
{
    *(volatile int *)to = 1;
}
__global__ void fill(int *to)
{
    to[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}
__global__ void add(void *to)
{
    atomicAdd((int *)to, 1);
}
__global__ void give_up()
{
    __trap();
}
__global__ void check_index(int index)
{
    assert(index < 10);
}
__global__ void jump(void (*to)())
{
    to();
}

__global__ void use_shared(int *to, int written, int read)
{
    __shared__ volatile int tile[32];
    tile[written] = 1;
    *to = tile[read];
}

__global__ void add_shared(int *to, int index)
{
    __shared__ int tile[32];
    *to = atomicAdd(&tile[index], 1);
}

__global__ void use_local(int *to, int written, int read)
{
    volatile int row[32];
    row[written] = 1;
    *to = row[read];
}

__device__ __noinline__ int descend(int depth)
{
    volatile int frame[64];
    frame[depth % 64] = depth;
    return depth ? descend(depth - 1) + frame[depth % 64] : 0;
}

__global__ void recurse(int *to, int depth)
{
    *to = descend(depth);
}

static char *allocate(long bytes)
{
    char *memory = nullptr;
    cudaMalloc(&memory, bytes);
    return memory;
}

int main(int argc, char **argv)
{
    std::string kind = argc > 1 ? argv[1] : "";
    // The driver hands out addresses downwards, so a freed block leaves a gap after the next one.
    char *small = allocate(MIB), *freed = allocate(1024 * MIB), *large = allocate(64 * MIB);
    int *result = (int *)small;
    load<<<1, 1>>>(result, large);
    cudaFree(freed);

    if (kind == "read")
        load<<<1, 1>>>(result, small + FAR);
    else if (kind == "write")
        store<<<1, 1>>>(small + FAR);
    else if (kind == "atomic")
        add<<<1, 1>>>(small + FAR);
    else if (kind == "null")
        store<<<1, 1>>>(nullptr);
    else if (kind == "freed")
        load<<<1, 1>>>(result, freed + 512 * MIB);
    else if (kind == "past-end")
        store<<<1, 1>>>(allocate(2050 * MIB) + 2054 * MIB);
    else if (kind == "host")
        load<<<1, 1>>>(result, new char[4]);
    else if (kind == "misaligned")
        store<<<1, 1>>>(small + 1);
    else if (kind == "shared-range")
        use_shared<<<1, 1>>>(result, 1 << 20, 0);
    else if (kind == "shared-read")
        use_shared<<<1, 1>>>(result, 0, 1 << 20);
    else if (kind == "shared-atomic")
        add_shared<<<1, 1>>>(result, 1 << 20);
    else if (kind == "local-range")
        use_local<<<1, 1>>>(result, 1 << 20, 0);
    else if (kind == "local-read")
        use_local<<<1, 1>>>(result, 0, 1 << 20);
    else if (kind == "local-below")
        use_local<<<1, 1>>>(result, -1000, 0);
    else if (kind == "local-read-below")
        use_local<<<1, 1>>>(result, 0, -1000);
    else if (kind == "stack-overflow")
        recurse<<<1, 1>>>(result, 1 << 20);
    else if (kind == "stack-overflow-wide")
        recurse<<<256, 256>>>(result, 1 << 20);
    else if (kind == "write-wide")
        fill<<<1 << 16, 256>>>((int *)(small + FAR));
    else if (kind == "jump")
        jump<<<1, 1>>>((void (*)())FAR);
    else if (kind == "trap")
        give_up<<<1, 1>>>();
    else if (kind == "assert")
        check_index<<<1, 1>>>(10);
    else if (kind != "none")
        return 2;

    cudaError_t status = cudaDeviceSynchronize();
    puts(cudaGetErrorName(status));
    return status != cudaSuccess;
}
