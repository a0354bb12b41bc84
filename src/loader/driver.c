#include "loader/driver.h"

#include "loader/objects.h"

#include <stdatomic.h>
#include <stddef.h>

static _Atomic(ElfW(Addr)) driver_base;
static _Atomic(const ElfW(Dyn) *) driver_dynamic;

static void *driver_symbol(const char *name)
{
    struct object driver = {.elf.dynamic = driver_dynamic};
    driver.elf.base = driver_base;
    if (!driver.elf.dynamic && object_with_soname("libcuda.so", &driver)) {
        driver_base = driver.elf.base;
        driver_dynamic = driver.elf.dynamic;
    }
    return elf_symbol(driver.elf, name, NULL);
}

static CUresult not_found(void)
{
    return CUDA_ERROR_NOT_FOUND;
}

void *driver_function(const char *name)
{
    void *function = driver_symbol(name);
    return function ? function : (void *)not_found;
}

void driver_after_dlclose(void)
{
    struct object driver;
    const ElfW(Dyn) *known = driver_dynamic;
    if (known && !(object_at(known, &driver) && driver.elf.dynamic == known))
        driver_dynamic = NULL;
}

CUstreamCaptureMode capture_relax(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
    return mode;
}

void capture_restore(CUstreamCaptureMode mode)
{
    if (mode != CU_STREAM_CAPTURE_MODE_RELAXED)
        DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
}
