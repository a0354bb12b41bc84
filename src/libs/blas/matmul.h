#pragma once

#include "api/flops.h"
#include "api/problem.h"

/* Spelled out, since older toolkits' headers lack them. */
enum { LAYOUT_BATCH_MODE = 8, BATCH_MODE_POINTER_ARRAY = 1 };

/* Reads a cuBLASLt call's descriptors through the library. False where one cannot be read. */
bool matmul_decode(const struct call *call, struct problem *problem);

/* Asks the library whether the algorithm that a failed cublasLtMatmul was given fits it. */
void matmul_try_algorithm(const struct call *call, struct problem *problem);

double matmul_flops(const struct call *call, struct matmul_shape *wanted);
