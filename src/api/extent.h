/* The expressions in families.def:
 *
 *     extent    := condition ? sum : extent  |  sum
 *     condition := NAME            not 0, 'N' or 'L': transposed, on the right, vectors wanted
 *                | NAME=LETTERS    a job character is one of these
 *                | !condition      a condition on a missing `econ` is false
 *     sum       := NAME | NUMBER | min | max | packed, joined by + and -
 *
 * min and max are of m and n; packed is n(n+1)/2. */
#pragma once

#include "api/call.h"

struct extent {
    int64_t value;
    char formula[16]; /* the branch taken, such as "k" */
    char because[48]; /* the argument that chose it, such as "transb is CUBLAS_OP_N" */
};

/* An integer argument. A grouped call has an array of them, NAME_array, read at `group`. */
bool scalar_argument(const struct call *call, int group, const char *name, int64_t *value);

/* False where the call lacks an argument that the expression needs. */
bool extent_evaluate(const struct call *call, int group, const char *expression,
                     struct extent *extent);
