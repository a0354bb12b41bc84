/* What a solver left in `info`, having returned success. */
#include "diagnose/rule.h"

static void say_info(const struct facts *facts, struct finding *finding)
{
    const struct info *info = &facts->info;
    say(finding, " (info = %d", info->value);
    if (facts->problem.batch > 1)
        say(finding, " for matrix %" PRId64 "; %" PRId64 " of the batch failed", info->index,
            info->bad_count);
    say(finding, "; the matrix is %s)", problem_shape(&facts->problem).text);
}

static bool illegal_argument(const struct facts *facts, struct finding *finding)
{
    if (facts->info.value >= 0)
        return false;
    for (const struct rule *rule = argument_rules; rule->id; rule++)
        if (rule->check(facts, finding)) {
            say_info(facts, finding);
            return true;
        }
    say(finding, "it did nothing, as its argument number %" PRId64 " after the handle is illegal",
        magnitude(facts->info.value));
    say_info(facts, finding);
    return advise(finding, "correct that argument, and check info after the call");
}

static bool not_positive_definite(const struct facts *facts, struct finding *finding)
{
    const struct problem *problem = &facts->problem;
    /* The Jacobi form gives the minor as it is, and n + 1 where it has not converged. */
    bool jacobi = call_parameter(facts->call, "params");
    bool of_b = problem_is(problem, "sygvd") && (facts->info.value > problem->n) != jacobi;
    if (facts->info.value <= 0 || !(of_b || problem_is(problem, "potrf")))
        return false;
    say(finding, "%s is not positive definite at minor %" PRId64, of_b ? "B" : "the matrix",
        facts->info.value - (of_b && !jacobi ? problem->n : 0));
    say_info(facts, finding);
    return advise(finding, "its output is not a result: check info, look for NaN and for the right "
                           "triangle (uplo), or add a little to the diagonal");
}

static bool singular(const struct facts *facts, struct finding *finding)
{
    if (facts->info.value <= 0 || !problem_is(&facts->problem, "getrf getri gesv sytrf potri"))
        return false;
    say(finding, "the matrix is singular at pivot %d", facts->info.value);
    say_info(facts, finding);
    return advise(finding,
                  "a solve or inverse with it gives Inf or NaN: check info, and regularise or "
                  "use least squares");
}

static bool no_convergence(const struct facts *facts, struct finding *finding)
{
    if (facts->info.value <= 0)
        return false;
    say(finding, "it did not converge");
    say_info(facts, finding);
    return advise(finding,
                  "look for NaN or Inf in the input, as --check does; for a Jacobi method, "
                  "allow more sweeps or a larger tolerance");
}

const struct rule info_rules[] = {
    {"info.illegal-argument", CALLS(ROLE_SOLVE), AFTER_INFO, illegal_argument},
    {"info.not-positive-definite", CALLS(ROLE_SOLVE), AFTER_INFO, not_positive_definite},
    {"info.singular", CALLS(ROLE_SOLVE), AFTER_INFO, singular},
    {"info.no-convergence", CALLS(ROLE_SOLVE), AFTER_INFO, no_convergence},
    {0},
};
