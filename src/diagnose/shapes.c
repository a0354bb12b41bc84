/* Sizes that are valid individually, but not for this routine or not in combination. */
#include "api/limits.h"
#include "diagnose/rule.h"

#include <cublas_v2.h>

static bool wide_matrix(const struct facts *facts, struct finding *finding)
{
    const struct problem *problem = &facts->problem;
    if (!refused(facts) || !problem_is(problem, "gesvd gesvda gebrd gels orgqr") ||
        problem->m >= problem->n)
        return false;
    say(finding, "it needs m >= n, and this matrix is %" PRId64 " x %" PRId64, problem->m,
        problem->n);
    if (problem_is(problem, "gesvd gesvda"))
        return advise(
            finding,
            "decompose the transpose and swap U and V, or use gesvdj, which takes any shape");
    if (problem_is(problem, "orgqr"))
        return advise(finding, "Q has at most m columns: pass min(m, n) as n");
    return advise(finding, "work on the transpose%s",
                  problem_is(problem, "gels") ? ": its QR gives the least-norm solution" : "");
}

static bool batched_size(const struct facts *facts, struct finding *finding)
{
    const struct problem *problem = &facts->problem;
    if (!refused(facts) || !is_call(facts, "*matinvBatched *gesvdjBatched") ||
        most(problem->m, problem->n) <= LARGEST_BATCHED_SIDE)
        return false;
    say(finding, "it takes matrices of at most %d x %d, and these are %s", LARGEST_BATCHED_SIDE,
        LARGEST_BATCHED_SIDE, problem_shape(problem).text);
    return advise(finding, "use %s",
                  problem_is(problem, "gesvdj") ? "gesvdj on each matrix, or gesvdaStridedBatched"
                                                : "getrfBatched and then getriBatched");
}

static bool beyond(const struct call *call, const char *argument, const char *bound, bool upper,
                   struct finding *finding)
{
    struct extent limit;
    int64_t value;
    if (!bound || !scalar_argument(call, 0, argument, &value) ||
        !extent_evaluate(call, 0, bound, &limit) ||
        (upper ? value <= limit.value : value >= limit.value))
        return false;
    say(finding, "%s is %" PRId64 ", and must be at %s %" PRId64, argument, value,
        upper ? "most" : "least", limit.value);
    if (*limit.formula > '9')
        say(finding, " (%s%s%s)", limit.formula, *limit.because ? ", since " : "", limit.because);
    return advise(finding, "correct %s%s", argument,
                  value ? "" : ", or skip the call where there is no work");
}

bool out_of_range(const struct range *ranges, const struct facts *facts, struct finding *finding)
{
    for (const struct range *range = ranges; range->functions && arguments_in_doubt(facts); range++)
        if (is_call(facts, range->functions) &&
            (beyond(facts->call, range->argument, range->low, false, finding) ||
             beyond(facts->call, range->argument, range->high, true, finding)))
            return true;
    return false;
}

void say_unsupported_transpose(const struct facts *facts, struct finding *finding)
{
    say(finding, "trans is %s, which this routine does not take",
        enum_text(enum_cublasOperation_t, call_integer(facts->call, "trans", 0)).text);
}

const struct rule shape_rules[] = {
    {"solver.wide-matrix", ROUTINES | QUERIES, ON_LIMITS, wide_matrix},
    {"solver.batched-size", ROUTINES | QUERIES, ON_LIMITS, batched_size},
    {0},
};
