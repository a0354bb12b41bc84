// A round of successful work to warm up, then as many more as asked, between two marks for strace.
#include <cstdlib>
#include <cublas_v2.h>
#include <cuda.h>
#include <unistd.h>

template <int Form> __global__ void step(int)
{
}

static const char PTX[] = ".version 7.8\n.target sm_52\n.address_size 64\n"
                          ".visible .entry direct()\n{\nret;\n}\n";

static bool work(cublasHandle_t handle, float *matrices, CUfunction direct)
{
    int value = 0;
    void *arguments[] = {&value};
    const float one = 1;
    cudaLaunchAttribute cooperative = {};
    cooperative.id = cudaLaunchAttributeCooperative;
    cooperative.val.cooperative = 1;
    cudaLaunchConfig_t config = {dim3(4, 2), dim3(128), 40, nullptr, &cooperative, 1};
    step<1><<<dim3(1, 2, 3), dim3(4, 5, 6), 10>>>(value);
    return !cudaGetLastError() &&
           !cudaLaunchKernel((void *)step<2>, dim3(2, 70), dim3(32, 2), arguments, 20) &&
           !cudaLaunchCooperativeKernel((void *)step<3>, 3, 96, arguments, 30) &&
           !cudaLaunchKernelEx(&config, step<4>, value) &&
           !cuLaunchKernel(direct, 5, 6, 7, 8, 4, 2, 50, nullptr, nullptr, nullptr) &&
           !cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 3, 4, &one, matrices, 4, matrices, 4,
                        &one, matrices + 64, 4);
}

int main(int argc, char **argv)
{
    cublasHandle_t handle;
    float *matrices;
    CUmodule module;
    CUfunction direct;
    if (cudaMalloc(&matrices, 1024) || cudaMemset(matrices, 0, 1024) || cublasCreate(&handle) ||
        cuModuleLoadData(&module, PTX) || cuModuleGetFunction(&direct, module, "direct"))
        return 2;
    // The first round has the same callers as the rest, so that it visits the same call sites.
    for (int round = 0, more = argc > 1 ? std::atoi(argv[1]) : 0; round <= more; round++) {
        if (!work(handle, matrices, direct))
            return 3;
        if (!round)
            access("loop begins", F_OK);
    }
    access("loop ends", F_OK);
    return cudaDeviceSynchronize();
}
