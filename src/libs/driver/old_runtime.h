/* Before CUDA 13 the runtime refuses a large block or grid itself, and the driver sees no launch.
 */
#pragma once

#include "api/call.h"

bool runtime_checks_launch_limits(const struct call *call);

/* The CUfunction that a launch through the runtime names, or NULL. */
void *runtime_kernel(const struct call *call);

void runtime_bind_context(const struct call *call);
