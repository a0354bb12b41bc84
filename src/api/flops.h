/* How much arithmetic a call asks for, cheaply enough to work out for every call. */
#pragma once

#include "api/call.h"
#include "api/types.h"

enum flop_kind { FLOPS_UNKNOWN, FLOPS_PRODUCT, FLOPS_ONE_SIDED, FLOPS_FACTORISATION, FLOPS_MATMUL };

/* Made once for each function. A size that it lacks counts as 1. */
struct flop_formula {
    enum flop_kind kind;
    double factor;
    const struct parameter *sizes[3], *batch, *side, *type;
};

struct flop_formula flop_formula_of(const struct function *function);

/* The sizes of a product whose arguments are all opaque descriptors. */
struct matmul_shape {
    int64_t m, n, k, lda, ldb, ldc;
    int32_t batch, type;
};

/* For a call that has just succeeded. Leading terms only; 0 where unknown. `shape` may be NULL, and
 * is filled in only for FLOPS_MATMUL. */
double count_flops(const struct flop_formula *formula, const struct call *call,
                   struct matmul_shape *shape);

/* A complex multiply and add is four real ones. */
static inline double cost_of_type(int type)
{
    return type_is_complex(type) ? 4 : 1;
}
