#pragma once

#include "loader/forward.h"

/* Calls cuGetProcAddress, and swaps its answer for a thunk. The CUDA runtime, static or
 * shared, and the runtimes inside cuBLAS and cuSOLVER reach the driver this way. */
uint64_t forward_proc_address(uint64_t *frame, const struct callee *callee);
