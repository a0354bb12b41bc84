/* The descriptor functions of the cuBLASLt that a call went to, or that its cuBLAS uses. */
#pragma once

#include "api/call.h"
#include "libs/blas/partner.h"
#include "loader/objects.h"

#include <cublasLt.h>

#define LT_FUNCTIONS(EACH)               \
    EACH(Matmul, DescCreate)             \
    EACH(Matmul, DescDestroy)            \
    EACH(Matmul, DescGetAttribute)       \
    EACH(Matmul, DescSetAttribute)       \
    EACH(Matmul, PreferenceCreate)       \
    EACH(Matmul, PreferenceDestroy)      \
    EACH(Matmul, PreferenceSetAttribute) \
    EACH(Matmul, AlgoConfigGetAttribute) \
    EACH(Matrix, LayoutCreate)           \
    EACH(Matrix, LayoutDestroy)          \
    EACH(Matrix, LayoutSetAttribute)

#define LT_FIELD(stem, name) __typeof__(cublasLt##stem##name) *(name);
#define LT_FIND(stem, name) (lt->name = sibling_symbol(lt->address, "cublasLt" #stem #name)) &&

struct lt_library {
    const void *address; /* inside it */
    LT_FUNCTIONS(LT_FIELD)
};

static inline const void *lt_address(const struct call *call)
{
    return call->function->library == LIBRARY_CUBLASLT ? call->real : partner_of(call->real);
}

static inline bool lt_library_find(const struct call *call, struct lt_library *lt)
{
    lt->address = lt_address(call);
    return lt->address && LT_FUNCTIONS(LT_FIND) true;
}
