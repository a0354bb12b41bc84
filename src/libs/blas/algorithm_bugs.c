/* Bugs that only some of cuBLASLt's algorithms have. */
#include "api/library.h"
#include "libs/blas/known_bugs.h"
#include "util/numbers.h"

/* The algorithm of Hopper and of Blackwell's data-centre GPUs, from cuBLAS 12.6.3 on. */
enum { ALGORITHM_66 = 66, FIRST_WITH_66 = RELEASE(12, 6, 3), MOST_SPLITS = 512 };

/* On an H200 it was offered for 16-bit floats and FP8. What it takes on later GPUs is not known. */
static bool may_use_66(int sm, int type)
{
    return sm >= 90 && sm < 120 && !type_is_complex(type) &&
           type_size(type) <= (sm < 100 ? 2 : 4) && (sm >= 100 || type != CUDA_R_8I);
}

/* Its stages are the AUTO ones, whose depth along k doubles from 8. Any other counts as the least.
 */
static int64_t stage_depth(uint32_t stages)
{
    enum { STAGES_8xAUTO = 32, STAGES_256xAUTO = 37 };
    return stages >= STAGES_8xAUTO && stages <= STAGES_256xAUTO ? 8 << (stages - STAGES_8xAUTO) : 8;
}

static bool drops_last_terms(int64_t k, int64_t splits, int64_t depth)
{
    return splits > 1 && k % splits && k / splits % depth == 0;
}

/* NVIDIA's 6580689, CUB-9572 and 4941052. */
static bool has_bug_of_66(const void *lt, const struct algorithm_use *use, bool drops_terms)
{
    int64_t fixed = drops_terms                        ? RELEASE(13, 8, 0)
                    : use->widest_ld_bytes > INT32_MAX ? RELEASE(13, 3, 0)
                    : use->has_amax                    ? RELEASE(12, 6, 4)
                                                       : 0;
    return fixed && release_is_between(LIBRARY_CUBLASLT, lt, FIRST_WITH_66, fixed);
}

/* NVIDIA's 4751576: partial sums are rounded to the int8 result. */
static bool rounds_partial_sums(const void *lt, const struct algorithm_use *use)
{
    return use->output_type == CUDA_R_8I &&
           release_is_between(LIBRARY_CUBLASLT, lt, RELEASE(11, 0, 0), RELEASE(12, 6, 3));
}

bool some_algorithm_has_bug(const void *lt, int sm, const struct algorithm_use *use)
{
    enum { LEAST_DEPTH = 32 };
    bool drops_terms = false;
    for (int64_t splits = 2; splits <= least(use->k / LEAST_DEPTH, MOST_SPLITS); splits++)
        drops_terms |= drops_last_terms(use->k, splits, LEAST_DEPTH);
    return (may_use_66(sm, use->input_type) && has_bug_of_66(lt, use, drops_terms)) ||
           rounds_partial_sums(lt, use);
}

bool algorithm_has_bug(const void *lt, int sm, const struct algorithm_use *use,
                       struct algorithm algorithm)
{
    bool drops_terms = drops_last_terms(use->k, algorithm.splits, stage_depth(algorithm.stages));
    return (algorithm.id == ALGORITHM_66 && may_use_66(sm, use->input_type) &&
            has_bug_of_66(lt, use, drops_terms)) ||
           (algorithm.splits > 1 && rounds_partial_sums(lt, use));
}
