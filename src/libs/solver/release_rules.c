/* Failures that come from cuSOLVER itself, and not from the call. */
#include "diagnose/rule.h"
#include "libs/solver/solver.h"

static bool stale_error(const struct facts *facts, struct finding *finding)
{
    if (status_class_of(facts->call) != STATUS_EXECUTION || facts->inner_count ||
        !facts->swallowed.outer)
        return false;
    say(finding,
        "nothing failed inside it; but a launch inside an earlier %s did (%s), and cuSOLVER "
        "keeps such an error for a later call to report",
        function_name(facts->swallowed.outer), status_name(LIBRARY_CUDA, facts->swallowed.status));
    return advise(finding, "skip that earlier call where one of its sizes is 0");
}

const struct rule stale_error_rules[] = {
    {"library.stale-error", ANY_CALL, ON_LIMITS, stale_error},
    {0},
};

const struct bug cusolver_bugs[] = {
    {RELEASE(12, 0, 0), RELEASE(12, 3, 4), 0, 0, "cusolverDnXgetrf*", matrix_past_32_bits,
     BUG_DOES_HARM,
     "pivoting overflows where a column offset times lda is beyond 2147483647, giving wrong "
     "results or an illegal access",
     "CUDA 13.4 Update 1, bug 5411488"},
    {0},
};
