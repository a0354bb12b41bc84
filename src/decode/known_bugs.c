#include "decode/known_bugs.h"

#include "api/status.h"
#include "loader/release.h"
#include "util/names.h"
#include "util/numbers.h"

#include <cublasLt.h>

static bool is_unsupported(const struct call *call)
{
    return classify_status(call->function->library, call->status) == STATUS_UNSUPPORTED;
}

/* An epilogue is refused for int32 results in every release. */
static bool wide_or_batched_int8(const struct call *call, const struct problem *problem)
{
    return is_unsupported(call) && problem->operands[0].type == CUDA_R_8I &&
           problem_operand(problem, "D")->type == CUDA_R_32I && !problem->has_other_features &&
           problem->epilogue <= CUBLASLT_EPILOGUE_DEFAULT &&
           (problem->n > 65536 || problem->batch > 1);
}

static bool matrix_past_32_bits(const struct call *call, const struct problem *problem)
{
    (void)call;
    FOR_EACH_OPERAND (operand, problem)
        if (!operand->vector &&
            product(most(operand->columns.value, 1) - 1, operand->step) > INT32_MAX)
            return true;
    return false;
}

static bool is_thin(const struct problem *problem)
{
    return problem->m == 1 || problem->n == 1;
}

static bool long_thin_product(const struct call *call, const struct problem *problem)
{
    return is_thin(problem) && matrix_past_32_bits(call, problem);
}

static bool thin_with_bias(const struct call *call, const struct problem *problem)
{
    (void)call;
    return is_thin(problem) && problem->epilogue & CUBLASLT_EPILOGUE_BIAS;
}

static bool refused_long_gemv(const struct call *call, const struct problem *problem)
{
    return is_unsupported(call) && product(problem->n, problem->operands[0].step) > INT32_MAX;
}

static bool long_gemv_output(const struct call *call, const struct problem *problem)
{
    return call_integer(call, "trans", 0) &&
           product(problem->n, magnitude(call_integer(call, "incy", 0))) > INT32_MAX;
}

static bool empty_k(const struct call *call, const struct problem *problem)
{
    (void)call;
    return problem->k == 0;
}

static bool ragged_int8(const struct call *call, const struct problem *problem)
{
    (void)call;
    return problem->operands[0].type == CUDA_R_8I && problem->k % 4;
}

static bool huge_symv(const struct call *call, const struct problem *problem)
{
    (void)call;
    int size = type_size(problem->operands[0].type);
    return problem->n >= (size == 4 ? 131072 : size == 8 ? 92673 : 65536);
}

enum { MOST_GEMV_OUTPUTS = 3145680 };

static bool wide_transposed_gemv(const struct call *call, const struct problem *problem)
{
    const struct operand *y = problem_operand(problem, "y");
    return call_integer(call, "trans", 0) && problem->n > MOST_GEMV_OUTPUTS && y && y->input;
}

static bool wide_thin_product(const struct call *call, const struct problem *problem)
{
    (void)call;
    return is_thin(problem) && most(problem->m, problem->n) > MOST_GEMV_OUTPUTS;
}

static bool one_row_from_the_right(const struct call *call, const struct problem *problem)
{
    return problem->m == 1 && call_integer(call, "side", 0) == CUBLAS_SIDE_RIGHT;
}

#define NOT_FIXED RELEASE(99, 0, 0)

static const struct bug bugs[] = {
#include "decode/known_bugs.def"
};

static bool concerns(const struct bug *bug, const struct function *function)
{
    return bug->library == function->library &&
           matches_any(bug->functions, function_name(function));
}

bool function_has_known_bugs(const struct function *function)
{
    for (const struct bug *bug = bugs; bug < bugs + COUNT(bugs); bug++)
        if (concerns(bug, function))
            return true;
    return false;
}

/* Asked last, as it reads the file system. */
static bool is_between(enum library library, const void *function, int first, int fixed)
{
    struct release release = release_of(library, function);
    return release_number(&release) >= first && release_number(&release) < fixed;
}

const struct bug *known_bug_met(const struct call *call, const struct problem *problem, int sm,
                                unsigned effects)
{
    for (const struct bug *bug = bugs; bug < bugs + COUNT(bugs) && problem->operand_count; bug++)
        if (bug->effect & effects &&
            (!bug->last_sm || (sm >= bug->first_sm && sm <= bug->last_sm)) &&
            concerns(bug, call->function) && bug->condition(call, problem) &&
            is_between(bug->library, call->real, bug->first, bug->fixed))
            return bug;
    return NULL;
}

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
    int fixed = drops_terms                        ? RELEASE(13, 8, 0)
                : use->widest_ld_bytes > INT32_MAX ? RELEASE(13, 3, 0)
                : use->has_amax                    ? RELEASE(12, 6, 4)
                                                   : 0;
    return fixed && is_between(LIBRARY_CUBLASLT, lt, FIRST_WITH_66, fixed);
}

/* NVIDIA's 4751576: partial sums are rounded to the int8 result. */
static bool rounds_partial_sums(const void *lt, const struct algorithm_use *use)
{
    return use->output_type == CUDA_R_8I &&
           is_between(LIBRARY_CUBLASLT, lt, RELEASE(11, 0, 0), RELEASE(12, 6, 3));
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
