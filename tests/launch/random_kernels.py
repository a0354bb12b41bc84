"""random_kernels.py SEED COUNT: prints a CUDA program of cooperative kernels without data races.

The program takes a kernel's number and prints a hash of what it wrote. With a second argument it
asks for so much shared memory that the same grid no longer fits.
"""

import random
import sys

HEAD = """
#include <cooperative_groups.h>
#include <cstdio>
#include <string>
namespace cg = cooperative_groups;
extern __shared__ unsigned dynamic[];
__device__ __noinline__ unsigned pass_on(unsigned *g, unsigned i, unsigned n, unsigned *own) {
    unsigned kept[5] = {i, n, 1, 2, 3};
    kept[*own % 5] += *own;
    g[i] = *own;
    cg::this_grid().sync();
    *own += g[(i + n / 2) % n];
    cg::this_grid().sync();
    return kept[*own % 5];
}
"""
START = """(unsigned *g, unsigned *out, int rounds) {
    cg::grid_group grid = cg::this_grid();
    __shared__ unsigned fixed[160];
    unsigned t = cg::this_thread_block().thread_rank(), T = cg::this_thread_block().size();
    unsigned i = grid.thread_rank(), n = grid.size(), own[13];
    unsigned r0 = i * 2654435761u, r1 = t, r2 = blockIdx.y, r3 = rounds;
    unsigned long long wide = i * 0x9e3779b97f4a7c15ull;
    unsigned short narrow = i; bool flag = i & 4; float real = i; double precise = t;
    for (int j = 0; j < 13; j++) own[j] = i + j;
    fixed[t] = r0; dynamic[t] = ~i;
    unsigned *pointer = fixed + t;
    __syncthreads();
"""
RESULT = """out[i] = r0 + 3 * r1 + 5 * r2 + 7 * r3 + (wide >> 20) + narrow + flag + own[r0 % 13]
    + __float_as_uint(real) + __double2hiint(precise) + *pointer;"""
MAIN = """
int main(int, char **argv) {
    cudaDeviceProp gpu;
    cudaGetDeviceProperties(&gpu, 0);
    int rounds = 3, most = gpu.sharedMemPerBlockOptin - 1024;
    unsigned *g, *out;
    cudaMalloc(&g, 1 << 22), out = g + (1 << 19);
    void *arguments[] = {&g, &out, &rounds};
    auto each = kernels[atoi(argv[1])];
    std::string bytes(1 << 22, 0);
    cudaFuncSetAttribute(each.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
    cudaMemset(g, 0, 1 << 22);
    cudaLaunchCooperativeKernel(each.kernel, dim3(gpu.multiProcessorCount - 1, 2), each.block,
                                arguments, argv[2] ? most : 640);
    cudaMemcpy(bytes.data(), g, 1 << 22, cudaMemcpyDeviceToHost);
    printf("%s %zx %d\\n", argv[1], std::hash<std::string>()(bytes), cudaGetLastError());
}
"""
OF_ONE_THREAD = [
    "{a} = {a} * {n}u + ({b} >> 3);",
    "wide = wide * {n} + {a}; {b} ^= wide >> 32;",
    "narrow += {a}; flag = flag != ({b} & 1);",
    "real = __fadd_rn(real, {a} % 99); precise = __dmul_rn(precise, 1.25);",
    "own[{a} % 13] += {b};",
    "{a} += own[{b} % 13] + flag;",
    "pointer = {a} & 1 ? own + {b} % 13 : {a} & 2 ? fixed + t : dynamic + t;",
    "*pointer += {a};",
    "if ({a} & 8) {b} += {n}; else for (unsigned j = 0; j < {a} % 4; j++) own[j] ^= {b};",
    "if (t && ({a} + i) % 11 == 0) {{ {result} return; }}",
    "if (t / 32 == 1 && blockIdx.x % 3 == {n} % 5) {{ {result} return; }}",
]
WITH_BARRIERS = [
    "grid.sync();",
    "g[i] = {a}; grid.sync(); {b} += g[(i + {n}) % n]; grid.sync();",
    "{a} += pass_on(g, i, n, own + {b} % 13);",
    "__syncthreads(); {a} += fixed[(t + {n}) % T] + dynamic[T - 1 - t]; __syncthreads();",
    "{{ auto token = grid.barrier_arrive(); {a} += {b}; grid.barrier_wait(std::move(token)); }}",
]
AROUND = [
    "for (int round = 0; round < rounds; round++) {{ {} }}",
    "if (rounds > 2) {{ {} }}",
    "if (rounds < 0) {{ {} }} else {{ {} }}",
]
BLOCKS = ["dim3(128)", "dim3(33, 3)", "dim3(8, 4, 5)", "dim3(64)"]


def statements(dice, depth, count):
    lines = []
    for _ in range(count):
        if depth < 2 and dice.random() < 0.15:
            bodies = [statements(dice, depth + 1, 4) for _ in range(2)]
            lines.append(dice.choice(AROUND).format(*bodies))
            continue
        a, b = dice.sample(["r0", "r1", "r2", "r3"], 2)
        pattern = dice.choice(WITH_BARRIERS if dice.random() < 0.3 else OF_ONE_THREAD)
        lines.append(pattern.format(a=a, b=b, n=dice.randrange(1, 99999), result=RESULT))
    return "\n".join(lines)


def main(seed, count):
    dice = random.Random(seed)
    print(HEAD)
    for number in range(count):
        body = f"{statements(dice, 0, 6)}\ngrid.sync();\n{statements(dice, 0, 6)}"
        print(f'extern "C" __global__ void k{number}{START}{body}\n{RESULT}\n}}')
    rows = ", ".join(f"{{(void *)k{number}, {dice.choice(BLOCKS)}}}" for number in range(count))
    print(f"struct {{ void *kernel; dim3 block; }} kernels[] = {{{rows}}};{MAIN}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
