#pragma once

#include "api/call.h"

/* Swaps the answer of a successful cuGetProcAddress for a wrapper. The CUDA runtime, static or
 * shared, and the runtimes inside cuBLAS and cuSOLVER reach the driver this way. */
void proc_address_wrap(const struct call *call);
