// Prints each launch's place, and then the line that it should name.
#include <cstdint>
#include <cstdio>

extern "C" uintptr_t last_launch;
extern "C" void show(uintptr_t site);

__global__ void plain(float *)
{
}
extern "C" __global__ void unmangled(float *)
{
}
static __global__ void local(float *)
{
}

namespace space
{
template <typename T, int N> __global__ void generic(T *)
{
}
} // namespace space

#define EXPECT(...) (__VA_ARGS__, show(last_launch), printf("launches.cu:%d\n", __LINE__))

static __attribute__((noinline)) void plain_step()
{
    EXPECT(plain<<<1, 1>>>(nullptr));
}

int main()
{
    for (volatile int round = 0; round < 3; round = round + 1) {
        EXPECT(plain<<<1, 1>>>(nullptr));
        EXPECT(plain<<<1, 2>>>(nullptr));
        EXPECT(unmangled<<<1, 1>>>(nullptr));
        EXPECT(local<<<1, 1>>>(nullptr));
        EXPECT(space::generic<float, 1><<<1, 1>>>(nullptr));
        EXPECT(space::generic<float, 1><<<1, 2>>>(nullptr));
        plain_step();
    }
}
