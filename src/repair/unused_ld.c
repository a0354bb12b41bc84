#include "repair/unused_ld.h"

#include "repair/nested_call.h"
#include "repair/validate.h"

#include <inttypes.h>

static bool has_unused_ld(const struct repair *repair)
{
    /* Where a batch lies end to end, a leading dimension is also a stride. */
    if (repair->problem.batch > 1 && repair_is_of(repair, "*Dn?sy* *Dn?he* *Dn?gesvdj*"))
        return false;
    FOR_EACH_OPERAND (operand, &repair->problem)
        if (operand_ld_is_short_but_unused(operand))
            return true;
    return false;
}

/* These routines check it, and would print an error or launch a kernel to report it. */
enum status_class unused_ld_predict(struct repair *repair)
{
    const struct problem *problem = &repair->problem;
    bool checks = problem_is(problem, "gemm") ||
                  (problem_is(problem, "gemv trsm getrs gesvd gesvdj gesvda") &&
                   call_integer(repair->call, "m", 1) && problem->n && problem->batch);
    return checks && has_unused_ld(repair) ? by_measured_limit(repair, STATUS_INVALID)
                                           : STATUS_OTHER;
}

enum fit unused_ld_fit(struct repair *repair)
{
    return is_refusal(repair->failure) && has_unused_ld(repair) ? FIT_SURE : FIT_NONE;
}

void unused_ld_request(struct repair *repair, struct request *request)
{
    const char *joint = "ran with";
    nested_call_begin_same(repair, request);
    FOR_EACH_OPERAND (operand, &repair->problem) {
        if (!operand_ld_is_short_but_unused(operand))
            continue;
        REQUEST_SET(request, {operand->step_name, operand_least_ld(operand)});
        repair_say(repair, "%s %s = %" PRId64, joint, operand->step_name,
                   operand_least_ld(operand));
        joint = " and";
    }
}
