#pragma once

#include "loader/forward.h"

/* The CUDA runtime, static or shared, and the runtimes inside cuBLAS and cuSOLVER get driver
 * functions from cuGetProcAddress, so neither exports nor GOT patching see their calls. This calls
 * the real cuGetProcAddress, and replaces the pointer that it returns with a thunk. */
uint64_t forward_proc_address(uint64_t *frame, const struct callee *callee);
