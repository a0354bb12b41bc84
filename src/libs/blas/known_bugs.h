#pragma once

#include "loader/known_bugs.h"

extern const struct bug cublas_bugs[], cublasLt_bugs[];

/* What the bugs of cuBLASLt's algorithms depend on. cuBLAS's products run the same algorithms. */
struct algorithm_use {
    int64_t k, widest_ld_bytes;
    int input_type, output_type;
    bool has_amax;
};

struct algorithm {
    int32_t id, splits;
    uint32_t stages; /* a cublasLtMatmulStages_t */
};

/* `lt` is an address in cuBLASLt. Whether some algorithm that it might choose has such a bug. */
bool some_algorithm_has_bug(const void *lt, int sm, const struct algorithm_use *use);
bool algorithm_has_bug(const void *lt, int sm, const struct algorithm_use *use,
                       struct algorithm algorithm);
