/* The type combinations that matrix products take. */
#pragma once

#include "api/problem.h"

struct combination {
    int a, b, c, d; /* d is c, outside cuBLASLt */
    int precision;  /* of the compute type */
};

/* False where this function takes the problem's types. Else the nearest that it does take. */
bool combination_is_refused(const struct call *call, const struct problem *problem,
                            struct combination *given, struct combination *nearest);

/* The precision is right, but not this variant of it. */
bool compute_variant_is_refused(const struct problem *problem);

int scale_type_expected(const struct problem *matmul);

/* The oldest GPU that has it, as 53 for sm_53. 0 where all have it. */
int first_gpu_for_compute(int compute);
int first_gpu_for_type(int type);

/* Whether the table covers all of a product's types. Later releases add others. */
bool types_are_known(const struct problem *problem);
