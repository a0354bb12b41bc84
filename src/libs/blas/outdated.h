/* A copy of cuBLAS that is older than the GPU. Its tuned kernels have no PTX, so whether a call
 * works depends on the kernel that it picks. Each copy is named by any function inside it. */
#pragma once

#include "devcode/loaded_code.h"
#include "util/text.h"

/* Whether cuBLAS returns this status for a kernel that it cannot launch. */
bool may_mean_no_kernel(int status);

/* Both are cached. The first is 0 where the copy does not say. */
int64_t copy_release(const void *function);
void copy_device_code(const void *function, int sm, struct device_code *code);

/* Whether all its file's machine code is for earlier GPUs, and some of that has no PTX. */
bool copy_is_outdated(const void *function, int sm);

/* The command that installs a current cuBLAS for this driver. */
const char *install_command(int driver_version);
