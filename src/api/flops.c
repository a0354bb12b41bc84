#include "api/flops.h"

#include "api/families.h"
#include "api/library.h"
#include "api/types.h"
#include "util/names.h"

#include <cublas_v2.h>

/* Routines that iterate have no formula. */
static const struct {
    const char *families;
    enum flop_kind kind;
    double factor;
    const char *sizes[3];
} formulas[] = {

    {"gemm", FLOPS_PRODUCT, 2, {"m", "n", "k"}},
    {"gemv ger", FLOPS_PRODUCT, 2, {"m", "n", ""}},
    {"syr2k", FLOPS_PRODUCT, 2, {"n", "n", "k"}},
    {"syrk", FLOPS_PRODUCT, 1, {"n", "n", "k"}},
    {"getrs", FLOPS_PRODUCT, 2, {"n", "n", "nrhs"}},
    {"potrf", FLOPS_PRODUCT, 1.0 / 3, {"n", "n", "n"}},
    {"symm", FLOPS_ONE_SIDED, 2, {"m", "n", ""}},
    {"trsm", FLOPS_ONE_SIDED, 1, {"m", "n", ""}},
    {"getrf", FLOPS_FACTORISATION, 1, {"m n", "n", ""}},
    {"geqrf", FLOPS_FACTORISATION, 2, {"m", "n", ""}},
};

struct flop_formula flop_formula_of(const struct function *function)
{
    const struct family *family = family_of(function);

    const struct parameter *a = function_parameter(function, "A Aarray");
    if (a && library_of(function)->count_flops && family)
        return (struct flop_formula){.kind = FLOPS_MATMUL};
    if (!a || function_parameter(function, "group_count"))
        return (struct flop_formula){0};
    for (size_t i = 0; i < COUNT(formulas); i++) {
        if (!family_is(family, formulas[i].families))
            continue;
        struct flop_formula formula = {
            .kind = formulas[i].kind,
            .factor = formulas[i].factor * cost_of_type(type_of_kind(a->type.kind)),
            .batch = function_parameter(function, "batchCount batchSize"),
            .side = function_parameter(function, "side"),
            .type = function_parameter(function, "Ctype dataTypeA")};
        for (int size = 0; size < 3; size++)
            formula.sizes[size] = function_parameter(function, formulas[i].sizes[size]);
        return formula;
    }
    return (struct flop_formula){0};
}

static double size_of(const struct call *call, const struct parameter *size)
{
    if (!size)
        return 1;
    uint64_t word = call->frame[size->word];
    int64_t value = size->type.kind == KIND_I32 ? (int32_t)word : (int64_t)word;
    return value > 0 ? (double)value : 0;
}

double count_flops(const struct flop_formula *formula, const struct call *call,
                   struct matmul_shape *shape)
{
    if (formula->kind == FLOPS_UNKNOWN)
        return 0;
    if (formula->kind == FLOPS_MATMUL)
        return library_of(call->function)->count_flops(call, shape);
    double m = size_of(call, formula->sizes[0]), n = size_of(call, formula->sizes[1]);
    double flops = m * n * size_of(call, formula->sizes[2]);
    if (formula->kind == FLOPS_ONE_SIDED) {
        int side = (int)argument_integer(call, formula->side);
        flops *= side == CUBLAS_SIDE_LEFT || side == 'L' || side == 'l' ? m : n;
    } else if (formula->kind == FLOPS_FACTORISATION) {
        double least = m < n ? m : n;
        flops = flops * least - least * least * least / 3;
    }
    if (formula->type)
        flops *= cost_of_type((int)call->frame[formula->type->word]);
    return flops * formula->factor * size_of(call, formula->batch);
}
