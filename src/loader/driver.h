/* cuwhy's own questions to the driver that the program has loaded. It never loads one. */
#pragma once

#include <cuda.h>

/* Never NULL: what this driver lacks returns CUDA_ERROR_NOT_FOUND. */
void *driver_function(const char *name);

/* The extra step lets cuda.h rename cuMemGetInfo to cuMemGetInfo_v2 first. */
#define DRIVER(name, ...) DRIVER_SYMBOL(name, __VA_ARGS__)
#define DRIVER_SYMBOL(name, ...) ((__typeof__(&(name)))driver_function(#name))(__VA_ARGS__)

void driver_after_dlclose(void);

/* Between these two our questions cannot invalidate a capture running on another thread. */
CUstreamCaptureMode capture_relax(void);
void capture_restore(CUstreamCaptureMode mode);
