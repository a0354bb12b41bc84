// A cuFFT whose plans compute nothing. It declares its own functions, so it needs no cufft.h.
#include <cuda.h>
#include <dlfcn.h>
#include <stdbool.h>

enum { INVALID_PLAN = 1, ALLOC_FAILED = 2, INVALID_TYPE = 3, EXEC_FAILED = 6, INVALID_SIZE = 8 };
enum { C2C = 0x29, PLAN_LIMIT = 64 };

static struct plan {
    bool alive;
    CUstream stream;
} plans[PLAN_LIMIT];
static int last_plan;

static bool is_plan(int plan)
{
    return plan > 0 && plan < PLAN_LIMIT && plans[plan].alive;
}

int cufftGetProperty(int property, int *value)
{
    *value = property ? 0 : 12;
    return 0;
}

int cufftPlan1d(int *plan, int nx, int type, int batch)
{
    if (nx < 1 || batch < 1)
        return INVALID_SIZE;
    if (type != C2C)
        return INVALID_TYPE;
    if (last_plan + 1 == PLAN_LIMIT)
        return ALLOC_FAILED;
    plans[ *plan = ++last_plan].alive = true;
    return 0;
}

int cufftDestroy(int plan)
{
    if (!is_plan(plan))
        return INVALID_PLAN;
    plans[plan].alive = false;
    return 0;
}

int cufftSetStream(int plan, CUstream stream)
{
    if (!is_plan(plan))
        return INVALID_PLAN;
    plans[plan].stream = stream;
    return 0;
}

// Fails on a dead context.
int cufftExecC2C(int plan, void *input, void *output, int direction)
{
    (void)direction;
    CUresult (*fill)(void *, unsigned char, size_t, CUstream) =
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemsetD8Async");
    if (!is_plan(plan))
        return INVALID_PLAN;
    return input && fill(output, 0, 1, plans[plan].stream) == CUDA_SUCCESS ? 0 : EXEC_FAILED;
}
