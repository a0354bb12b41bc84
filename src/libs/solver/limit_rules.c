/* Sizes and options that cuSOLVER's routines do not take. */
#include "api/limits.h"
#include "diagnose/rule.h"
#include "libs/solver/solver.h"

#include <cublas_v2.h>
#include <cusolver_common.h>
#include <inttypes.h>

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

static const struct range ranges[] = {
    {"*Dn?orgqr* *Dn?ungqr*", "k", NULL, "n"},
    {"*Dn?ormqr* *Dn?unmqr*", "k", NULL, "side?n:m"},
    {"*gesvda*", "m", "1", NULL},
    {"*gesvda*", "n", "1", NULL},
    {"*gesvda*", "rank", "0", "n"},
    {"*Batched*", "batchSize", "1", NULL},
    {"*potrsBatched", "nrhs", "1", "1"},
    {0},
};

static const struct range index_ranges[] = {
    {"*vdx *vdx_bufferSize", "il", "1", "n"},
    {"*vdx *vdx_bufferSize", "iu", "il", "n"},
    {0},
};

static bool argument_range(const struct facts *facts, struct finding *finding)
{
    return out_of_range(ranges, facts, finding);
}

static bool eigenvalue_range(const struct facts *facts, struct finding *finding)
{
    int64_t selection = call_integer(facts->call, "range", 0);
    const struct interval *interval = &facts->problem.interval;
    if (selection == CUSOLVER_EIG_RANGE_I)
        return out_of_range(index_ranges, facts, finding);
    if (!arguments_in_doubt(facts) || selection != CUSOLVER_EIG_RANGE_V || !interval->known ||
        interval->low < interval->high)
        return false;
    say(finding, "the interval of eigenvalues is empty: vl is %g and vu is %g", interval->low,
        interval->high);
    return advise(finding, "pass a vl that is less than vu");
}

static bool unsupported_job(const struct facts *facts, struct finding *finding)
{
    const struct call *call = facts->call;
    if (!arguments_in_doubt(facts))
        return false;
    if (problem_is(&facts->problem, "gesvd") && call_integer(call, "jobu", 0) == 'O' &&
        call_integer(call, "jobvt", 0) == 'O') {
        say(finding, "jobu and jobvt are both 'O', and only one of U and VT can overwrite A");
        return advise(finding, "pass 'S' for one of them");
    }
    if (!problem_is(&facts->problem, "geev") || !call_integer(call, "jobvl", 0))
        return false;
    say(finding, "jobvl asks for left eigenvectors, which it does not compute");
    return advise(finding, "take the right eigenvectors of the conjugate transpose");
}

static bool unsupported_transpose(const struct facts *facts, struct finding *finding)
{
    const struct problem *problem = &facts->problem;
    bool complex = problem->operand_count && type_is_complex(problem->operands[0].type);
    if (!arguments_in_doubt(facts) || !problem_is(problem, "ormqr ormtr") ||
        call_integer(facts->call, "trans", CUBLAS_OP_N) != (complex ? CUBLAS_OP_T : CUBLAS_OP_C))
        return false;
    say_unsupported_transpose(facts, finding);
    return advise(finding, "pass %s", complex ? "CUBLAS_OP_C" : "CUBLAS_OP_T");
}

const struct rule solver_limit_rules[] = {
    {"solver.batch-count", ROUTINES, ON_LIMITS, batch_count},
    {"solver.too-many-elements", ROUTINES, ON_LIMITS, too_many_elements},
    {"argument.out-of-range", ANY_CALL, ON_LIMITS, argument_range},
    {"argument.out-of-range", ROUTINES | QUERIES, ON_LIMITS, eigenvalue_range},
    {"argument.unsupported-option", ROUTINES | QUERIES, ON_LIMITS, unsupported_job},
    {"argument.unsupported-option", ROUTINES | QUERIES, ON_LIMITS, unsupported_transpose},
    {0},
};
