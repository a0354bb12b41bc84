#include "loader/known_bugs.h"

#include "loader/release.h"
#include "util/names.h"
#include "util/numbers.h"

bool matrix_past_32_bits(const struct call *call, const struct problem *problem)
{
    (void)call;
    FOR_EACH_OPERAND (operand, problem)
        if (!operand->vector &&
            product(most(operand->columns.value, 1) - 1, operand->step) > INT32_MAX)
            return true;
    return false;
}

bool release_is_between(enum library library, const void *function, int64_t first, int64_t fixed)
{
    struct release release = release_of(library, function);
    return release_number(&release) >= first && release_number(&release) < fixed;
}

bool function_has_known_bugs(const struct function *function)
{
    for (const struct bug *bug = library_of(function)->known_bugs; bug && bug->functions; bug++)
        if (matches_any(bug->functions, function_name(function)))
            return true;
    return false;
}

static bool concerns_gpu(const struct bug *bug, int sm)
{
    return !bug->last_sm || (sm >= bug->first_sm && sm <= bug->last_sm);
}

const struct bug *known_bug_met(const struct call *call, const struct problem *problem, int sm,
                                unsigned effects)
{
    const struct bug *bug = library_of(call->function)->known_bugs;
    for (; bug && bug->functions && problem->operand_count; bug++)
        if (bug->effect & effects && concerns_gpu(bug, sm) &&
            matches_any(bug->functions, call_name(call)) && bug->condition(call, problem) &&
            release_is_between(call->function->library, call->real, bug->first, bug->fixed))
            return bug;
    return NULL;
}
