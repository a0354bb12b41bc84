/* The cuBLAS steps of a solver's repair, on a handle of cuwhy's own. */
#pragma once

#include "repair/matrix.h"
#include "repair/repair.h"

/* Makes the handle, where the context has none yet. Not under capture. */
bool blas_take(struct repair *repair);

/* c = alpha a b + beta c */
void blas_multiply(struct repair *repair, int64_t m, int64_t n, int64_t k, double alpha,
                   struct matrix a, struct matrix b, double beta, struct matrix c);

struct triangle {
    struct matrix matrix;
    cublasFillMode_t stored; /* before any transpose */
    cublasDiagType_t diagonal;
};

enum triangle_use { SOLVE_WITH, MULTIPLY_BY };

static inline struct triangle triangle_adjoint(struct triangle triangle)
{
    triangle.matrix = matrix_adjoint(triangle.matrix);
    return triangle;
}

/* In place on the m x n matrix `b`, which is also scaled by `alpha`. Batches are of pointers. */
void blas_triangle(struct repair *repair, enum triangle_use use, cublasSideMode_t side,
                   struct triangle triangle, int64_t m, int64_t n, double alpha, struct matrix b);

/* The lower factor of a matrix that potrf has factorised in the triangle `stored`. */
struct triangle cholesky_factor(struct matrix matrix, cublasFillMode_t stored);
