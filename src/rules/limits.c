/* Sizes that are legal one by one, but not for this routine or not together. */
#include "decode/limits.h"
#include "rules/rule.h"

#include <cublas_v2.h>
#include <cusolver_common.h>

static bool is_call(const struct facts *facts, const char *globs)
{
    return matches_any(globs, call_name(facts->call));
}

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

static bool batch_count(const struct facts *facts, struct finding *finding)
{
    if (refused(facts) || !is_call(facts, "cusolverDnXsyevBatched") ||
        facts->problem.batch <= LONGEST_SOLVER_BATCH)
        return false;
    say(finding,
        "its batch has %" PRId64
        " matrices, and it fails above %d, the most blocks that a grid has in y or z",
        facts->problem.batch, LONGEST_SOLVER_BATCH);
    return advise(finding, "split the batch into parts of at most %d", LONGEST_SOLVER_BATCH);
}

static bool too_many_elements(const struct facts *facts, struct finding *finding)
{
    const struct problem *problem = &facts->problem;
    if (!refused(facts) || !is_call(facts, "cusolverDnXgesvdp") ||
        !polar_svd_overflows(problem->m, problem->n))
        return false;
    say(finding,
        "the matrix is %s, and inside, this routine counts its elements in 32 bits (at most "
        "2147483647)",
        problem_shape(problem).text);
    return advise(finding,
                  "use cusolverDnXgesvd, or a QR factorisation first and then the SVD of R");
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
            facts->call->function->library == LIBRARY_CUSOLVER ||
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

/* `low` and `high` are extents (decode/extent.h); NULL where there is no bound. */
static const struct range {
    const char *functions, *argument, *low, *high;
    int only_with_range;
} ranges[] = {
    {"*Dn?orgqr* *Dn?ungqr*", "k", NULL, "n", 0},
    {"*Dn?ormqr* *Dn?unmqr*", "k", NULL, "side?n:m", 0},
    {"*vdx *vdx_bufferSize", "il", "1", "n", CUSOLVER_EIG_RANGE_I},
    {"*vdx *vdx_bufferSize", "iu", "il", "n", CUSOLVER_EIG_RANGE_I},
    {"*gesvda*", "m", "1", NULL, 0},
    {"*gesvda*", "n", "1", NULL, 0},
    {"*gesvda*", "rank", "0", "n", 0},
    {"cusolver*Batched* cublas?getrsBatched", "batchSize", "1", NULL, 0},
    {"*potrsBatched", "nrhs", "1", "1", 0},
    {"*AlgoGetHeuristic", "requestedAlgoCount", "1", NULL, 0},
};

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

static bool out_of_range(const struct facts *facts, struct finding *finding)
{
    const struct call *call = facts->call;
    int64_t selection = call_integer(call, "range", 0);
    if (!arguments_in_doubt(facts))
        return false;
    for (const struct range *range = ranges; range < ranges + COUNT(ranges); range++)
        if (is_call(facts, range->functions) &&
            (!range->only_with_range || range->only_with_range == selection) &&
            (beyond(call, range->argument, range->low, false, finding) ||
             beyond(call, range->argument, range->high, true, finding)))
            return true;
    const struct interval *interval = &facts->problem.interval;
    if (selection != CUSOLVER_EIG_RANGE_V || !interval->known || interval->low < interval->high)
        return false;
    say(finding, "the interval of eigenvalues is empty: vl is %g and vu is %g", interval->low,
        interval->high);
    return advise(finding, "pass a vl that is less than vu");
}

static bool unsupported_option(const struct facts *facts, struct finding *finding)
{
    const struct call *call = facts->call;
    const struct problem *problem = &facts->problem;
    int64_t trans = call_integer(call, "trans", CUBLAS_OP_N);
    bool complex = problem->operand_count && type_is_complex(problem->operands[0].type);
    if (!arguments_in_doubt(facts))
        return false;
    if (problem_is(problem, "gesvd") && call_integer(call, "jobu", 0) == 'O' &&
        call_integer(call, "jobvt", 0) == 'O') {
        say(finding, "jobu and jobvt are both 'O', and only one of U and VT can overwrite A");
        return advise(finding, "pass 'S' for one of them");
    }
    if (problem_is(problem, "geev") && call_integer(call, "jobvl", 0)) {
        say(finding, "jobvl asks for left eigenvectors, which it does not compute");
        return advise(finding, "take the right eigenvectors of the conjugate transpose");
    }
    if (status_class_of(call) == STATUS_UNSUPPORTED && is_call(facts, "cublasGemmBatchedEx*") &&
        !problem->k) {
        say(finding, "k is 0, for which this form has no kernel with these types");
        return advise(finding, "with k = 0, C is only scaled by beta: do that directly");
    }
    if ((problem_is(problem, "gels") && trans != CUBLAS_OP_N) ||
        (problem_is(problem, "ormqr ormtr") && trans == (complex ? CUBLAS_OP_T : CUBLAS_OP_C))) {
        say(finding, "trans is %s, which this routine does not take",
            enum_text(enum_cublasOperation_t, trans).text);
        return advise(finding, "%s",
                      problem_is(problem, "gels") ? "transpose A first, with geam"
                      : complex                   ? "pass CUBLAS_OP_C"
                                                  : "pass CUBLAS_OP_T");
    }
    return false;
}

const struct rule limit_rules[] = {
    {"solver.wide-matrix", wide_matrix},     {"solver.batched-size", batched_size},
    {"solver.batch-count", batch_count},     {"solver.too-many-elements", too_many_elements},
    {"argument.out-of-range", out_of_range}, {"argument.unsupported-option", unsupported_option},
    {"argument.huge-size", huge_dimension},  {0},
};
