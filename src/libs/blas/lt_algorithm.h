/* Choosing a product's algorithm where the library's own choice may give wrong results. */
#pragma once

#include "api/request.h"
#include "libs/blas/gemm.h"
#include "libs/blas/lt_library.h"

struct descriptors {
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t layouts[4];
};

/* A call of cuBLASLt's function on these descriptors, with the handle and stream of the repair. */
void lt_begin(const struct repair *repair, const struct lt_library *lt, const char *function,
              const struct descriptors *made, struct request *request);

/* Picks the heuristic's best algorithm that has no known bug. False if there is none. */
bool lt_choose(struct repair *repair, const struct lt_library *lt, const struct product *piece,
               const struct descriptors *made, cublasLtMatmulAlgo_t *chosen);
