/* C = 2 A B + 3 C over ones, with n = 16 and then 32, which prints "0 11 0 11" if both work. As a
 * library, it lets Python call cuBLAS through this object's PLT, as via_NAME. */
#include <cublas_v2.h>
#include <cuda.h>
#include <stdio.h>

static cublasHandle_t handle;

static void multiply(int n)
{
    enum { COUNT = 4 * 32, ONE = 0x3f800000 };
    CUdeviceptr memory;
    float alpha = 2, beta = 3, last = 0;
    if (cuMemAlloc(&memory, sizeof(float) * 2 * COUNT) ||
        cuMemsetD32(memory, ONE, (size_t)2 * COUNT))
        return;
    float *ones = (float *)memory, *c = ones + COUNT;
    int status = cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, n, 4, &alpha, ones, 4, ones, 4,
                             &beta, c, 4);
    cuMemcpyDtoH(&last, (CUdeviceptr)&c[4 * n - 1], sizeof last);
    printf("%d %g\n", status, last);
}

void run(void)
{
    if (!handle && cublasCreate(&handle))
        return;
    multiply(16);
    multiply(32);
    cublasDestroy(handle);
    handle = NULL;
}

#if defined(PROGRAM)
int main(void)
{
    run();
}
#elif defined(EARLY_HANDLE)
__attribute__((constructor)) static void before_cuwhy_can_patch(void)
{
    cublasCreate(&handle);
}
#endif

#ifndef PROGRAM
#define VIA(name) __asm__(".text; .globl via_" #name "; via_" #name ": jmp " #name "@PLT");
VIA(cublasCreate_v2)
VIA(cublasDestroy_v2)
VIA(cublasSetStream_v2)
VIA(cublasSetPointerMode_v2)
VIA(cublasSetMathMode)
VIA(cublasSetAtomicsMode)
VIA(cublasSgemm_v2)
VIA(cublasGemmEx)
#endif
