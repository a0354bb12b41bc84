/* A matrix, or a batch of them, on the device: what is stored, and how it is to be read. */
#pragma once

#include "api/types.h"
#include "util/numbers.h"

#include <cublas_v2.h>

struct matrix {
    uintptr_t address; /* with `array`, an offset from each of its pointers */
    uintptr_t array;
    int type;
    int64_t ld, stride; /* in elements */
    bool transposed, conjugated;
};

static inline struct matrix matrix_of(const void *address, int type, int64_t ld)
{
    return (struct matrix){.address = (uintptr_t)address, .type = type, .ld = ld};
}

static inline struct matrix matrix_at(struct matrix matrix, int64_t row, int64_t column)
{
    uint64_t along = (uint64_t)(matrix.transposed ? column : row),
             across = (uint64_t)(matrix.transposed ? row : column);
    matrix.address += (along + across * (uint64_t)matrix.ld) * (uint64_t)type_size(matrix.type);
    return matrix;
}

static inline struct matrix matrix_member(struct matrix matrix, int64_t member)
{
    if (matrix.array)
        matrix.array += (uint64_t)member * sizeof(void *);
    else
        matrix.address +=
            (uint64_t)member * (uint64_t)matrix.stride * (uint64_t)type_size(matrix.type);
    return matrix;
}

static inline struct matrix matrix_transposed(struct matrix matrix)
{
    matrix.transposed = !matrix.transposed;
    return matrix;
}

static inline struct matrix matrix_adjoint(struct matrix matrix)
{
    matrix.conjugated = !matrix.conjugated && type_is_complex(matrix.type);
    return matrix_transposed(matrix);
}

/* As a single row. */
static inline struct matrix matrix_diagonal(struct matrix matrix)
{
    matrix.transposed = false;
    matrix.ld++;
    return matrix;
}

/* The libraries have none for a matrix that is conjugated and not transposed. */
static inline int matrix_operation(struct matrix matrix)
{
    return !matrix.transposed ? CUBLAS_OP_N : matrix.conjugated ? CUBLAS_OP_C : CUBLAS_OP_T;
}

/* What a routine takes: the array of pointers, where there is one. */
static inline int64_t matrix_argument(struct matrix matrix)
{
    return (int64_t)(matrix.array ? matrix.array : matrix.address);
}

static inline int64_t matrix_bytes(int type, int64_t rows, int64_t columns)
{
    return product(product(rows, columns), type_size(type));
}
