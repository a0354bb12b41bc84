/* A small cuBLAS of release MAJOR.0.0, with machine code for sm_75 only. As cuBLAS 10 does on a
 * later GPU, it multiplies for n <= 16 and fails above that. It holds PTX_MIB of PTX, by its own
 * account.
 *
 * With SPY it plays the newer library: it has no device code, never fails, and prints what it gets.
 * With STUBS it has no cublasXerbla, like a library that only forwards a few calls. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef MAJOR
#define MAJOR 10
#endif
#ifndef PTX_MIB
#define PTX_MIB 1
#endif
#ifdef SPY
#define TELL(...) (printf(__VA_ARGS__), fflush(stdout))
#else
#define TELL(...) (void)snprintf(NULL, 0, __VA_ARGS__)
#endif

#define ENTRY __attribute__((aligned(16))) int

enum { NOT_INITIALIZED = 1, INVALID_VALUE = 7, EXECUTION_FAILED = 13, NOT_SUPPORTED = 15 };

struct handle {
    int major, pointer_mode, math_mode, atomics_mode;
    void *stream;
    CUdeviceptr workspace;
};

#ifndef SPY
struct fatbin {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t entries_size;
    struct entry {
        uint16_t kind, version;
        uint32_t header_size;
        uint64_t payload_size;
        uint32_t compressed_size, options, code_version, sm, name[2];
        uint64_t flags, reserved, expanded_size;
    } entries[2];
};

#define ENTRY_OF(kind, sm, size)                            \
    {                                                       \
        kind, 0x101, 64, 0, 1, 0, 0, sm, {0, 0}, 0, 0, size \
    }
#define FATBIN(second)                    \
    {                                     \
        0xba55ed50, 1, 16, 128,           \
        {                                 \
            ENTRY_OF(2, 75, 9000), second \
        }                                 \
    }

__attribute__((section(".nv_fatbin"))) static const struct fatbin fatbins[] = {
    FATBIN(ENTRY_OF(1, 70, PTX_MIB << 20)), FATBIN(ENTRY_OF(2, 70, 9000))};

__attribute__((used)) static struct {
    uint32_t magic, version;
    const void *fatbin, *unused;
} wrappers[] = {{0x466243b1, 1, &fatbins[0], NULL}, {0x466243b1, 1, &fatbins[1], NULL}};
#endif

#ifndef STUBS
ENTRY cublasXerbla(const char *name, int parameter)
{
    return printf("parameter %d of %s\n", parameter, name);
}
#endif

ENTRY cublasGetProperty(int property, int *value)
{
    *value = property ? 0 : MAJOR;
    return 0;
}

ENTRY cublasCreate_v2(struct handle **made)
{
    CUcontext context;
    CUdeviceptr workspace;
    TELL("create\n");
#ifdef SPY
    /* The real one opens the driver here, which clears dlerror. */
    dlclose(dlopen("libcuda.so.1", RTLD_NOW));
#endif
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuMemAlloc(&workspace, 256) || !(*made = malloc(sizeof **made)))
        return NOT_INITIALIZED;
    **made = (struct handle){.major = MAJOR, .workspace = workspace};
    return 0;
}

/* A handle of another release crashes the real library. */
static struct handle *own(struct handle *handle)
{
    if (handle->major != MAJOR)
        abort();
    return handle;
}

ENTRY cublasDestroy_v2(struct handle *handle)
{
    TELL("destroy\n");
    cuMemFree(own(handle)->workspace);
    free(handle);
    return 0;
}

#define SETTING(Name, type, member)                            \
    ENTRY cublasSet##Name(struct handle *handle, type value)   \
    {                                                          \
        own(handle)->member = value;                           \
        return 0;                                              \
    }                                                          \
    ENTRY cublasGet##Name(struct handle *handle, type value[]) \
    {                                                          \
        *value = own(handle)->member;                          \
        return 0;                                              \
    }

SETTING(Stream_v2, void *, stream)
SETTING(PointerMode_v2, int, pointer_mode)
SETTING(MathMode, int, math_mode)
SETTING(AtomicsMode, int, atomics_mode)

static float element(CUdeviceptr matrix, int index)
{
    float value = 0;
    cuMemcpyDtoH(&value, matrix + sizeof value * (size_t)index, sizeof value);
    return value;
}

ENTRY cublasSgemm_v2(struct handle *handle, int transa, int transb, int m, int n, int k,
                     const float *alpha, CUdeviceptr a, int lda, CUdeviceptr b, int ldb,
                     const float *beta, CUdeviceptr c, int ldc)
{
    /* The real one, too, calls itself through the PLT. */
    int math_mode;
    cublasGetMathMode(handle, &math_mode);
    TELL("gemm stream=%d pointer=%d math=%d atomics=%d\n", handle->stream != NULL,
         handle->pointer_mode, math_mode, handle->atomics_mode);
#ifdef SPY
    return 0;
#endif
    if (transa || transb || lda < m)
        return INVALID_VALUE;
    if (n > 16)
        return EXECUTION_FAILED;
    for (int i = 0; i < m * n; i++) {
        int at = i / m * ldc + i % m;
        float sum = *beta * element(c, at);
        for (int j = 0; j < k; j++)
            sum += *alpha * element(a, j * lda + i % m) * element(b, i / m * ldb + j);
        cuMemcpyHtoD(c + sizeof sum * (size_t)at, &sum, sizeof sum);
    }
    return 0;
}

ENTRY cublasGemmEx(struct handle *handle, int transa, int transb, int m, int n, int k, void *alpha,
                   void *a, int a_type, int lda, void *b, int b_type, int ldb, void *beta, void *c,
                   int c_type, int ldc, int compute, int algorithm)
{
    (void)transa, (void)transb, (void)m, (void)n, (void)k, (void)alpha, (void)beta;
    (void)a, (void)a_type, (void)lda, (void)b, (void)b_type, (void)ldb, (void)c, (void)c_type,
        (void)ldc;
    own(handle);
    TELL("gemm_ex compute=%d algorithm=%d\n", compute, algorithm);
#ifdef SPY
    return 0;
#endif
    return MAJOR < 11 && compute >= 64 ? NOT_SUPPORTED : EXECUTION_FAILED;
}

#ifdef ODD_PROLOGUE
__asm__(".text; .p2align 4; .globl cublasSscal_v2; .type cublasSscal_v2, @function\n"
        "cublasSscal_v2: mov wrappers(%rip), %eax; xor %eax, %eax; ret\n"
        ".size cublasSscal_v2, . - cublasSscal_v2");
#endif
