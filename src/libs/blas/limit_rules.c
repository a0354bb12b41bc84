/* Sizes and options that cuBLAS's routines do not take. */
#include "api/limits.h"
#include "diagnose/rule.h"
#include "libs/blas/blas.h"

#include <inttypes.h>

static const struct range ranges[] = {
    {"cublas?getrsBatched", "batchSize", "1", NULL},
    {"*AlgoGetHeuristic", "requestedAlgoCount", "1", NULL},
    {0},
};

static bool argument_range(const struct facts *facts, struct finding *finding)
{
    return out_of_range(ranges, facts, finding);
}

static bool empty_k(const struct facts *facts, struct finding *finding)
{
    if (status_class_of(facts->call) != STATUS_UNSUPPORTED ||
        !is_call(facts, "cublasGemmBatchedEx*") || facts->problem.k)
        return false;
    say(finding, "k is 0, for which this form has no kernel with these types");
    return advise(finding, "with k = 0, C is only scaled by beta: do that directly");
}

static bool transposed_gels(const struct facts *facts, struct finding *finding)
{
    if (!arguments_in_doubt(facts) || !problem_is(&facts->problem, "gels") ||
        !call_integer(facts->call, "trans", 0))
        return false;
    say_unsupported_transpose(facts, finding);
    return advise(finding, "transpose A first, with geam");
}

static bool huge_dimension(const struct facts *facts, struct finding *finding)
{
    const struct problem *problem = &facts->problem;
    enum status_class failure = status_class_of(facts->call);
    const struct size sizes[] = {{"m", problem->m, 0},
                                 {"n", problem->n, 0},
                                 {"k", problem->k, 0},
                                 {"the batch count", problem->batch, 0}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        if ((failure != STATUS_INTERNAL && failure != STATUS_EXECUTION) ||

            sizes[i].value < FIRST_SIZE_SEEN_TO_FAIL || sizes[i].value > INT32_MAX)
            continue;
        say(finding,
            "%s is %" PRId64
            ", and cuBLAS fails on sizes this close to the 32-bit limit of 2147483647",
            sizes[i].name, sizes[i].value);
        return advise(finding, "split the call along %s, into parts of at most %d", sizes[i].name,
                      SAFE_SIZE);
    }
    return false;
}

const struct rule blas_limit_rules[] = {
    {"argument.out-of-range", ANY_CALL, ON_LIMITS, argument_range},
    {"argument.unsupported-option", ROUTINES, ON_LIMITS, empty_k},
    {"argument.unsupported-option", ROUTINES, ON_LIMITS, transposed_gels},
    {"argument.huge-size", ANY_CALL, ON_LIMITS, huge_dimension},
    {0},
};
