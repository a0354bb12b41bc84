#include "repair/repair.h"

#include "api/enums.h"
#include "loader/release.h"
#include "repair/scratch.h"

#include <stdlib.h>

struct matrix repair_matrix(const struct repair *repair, const char *name)
{
    const struct operand *operand = problem_operand(&repair->problem, name);
    uintptr_t address = (uintptr_t)operand->address;
    return (struct matrix){.address = operand->pointer_array ? 0 : address,
                           .array = operand->pointer_array ? address : 0,
                           .type = operand->type,
                           .ld = most(operand->step, operand_least_ld(operand)),
                           .stride = operand->stride,
                           .transposed = operand->row_major};
}

bool repair_was_promised(struct repair *repair)
{
    const struct library_descriptor *library = library_of(repair->call->function);
    return library->was_promised && library->was_promised(repair);
}

/* Trying a call is safe if it would only be refused. Other failures may clobber the inputs, so
 * cuwhy risks them only on a later release, which may have lifted the limit. */
enum status_class by_measured_limit(struct repair *repair, enum status_class failure)
{
    if (repair->call->status)
        return failure;
    enum release_age age = release_age(repair->call);
    bool holds = age == MEASURED_RELEASE || (age == OLDER_RELEASE && !is_refusal(failure));
    return holds || repair_was_promised(repair) ? failure : STATUS_OTHER;
}

void repair_say(struct repair *repair, const char *format, ...)
{
    size_t length = strlen(repair->fix.how);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(repair->fix.how + length, sizeof repair->fix.how - length, format, arguments);
    va_end(arguments);
}

bool repair_fail(struct repair *repair, const char *format, ...)
{
    if (repair_has_failed(repair))
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(repair->fix.error, sizeof repair->fix.error, format, arguments);
    va_end(arguments);
    return false;
}

bool repair_needs_live_stream(struct repair *repair)
{
    return !repair->captured ||
           repair_fail(repair, "its stream is being captured, and a graph cannot hold this repair");
}

bool repair_needs_resources(struct repair *repair)
{
    return !repair_has_failed(repair) &&
           (repair->resources->has_id ||
            repair_fail(repair, "it needs a driver for CUDA 12 or later"));
}

bool repair_check(struct repair *repair, const char *what, CUresult result)
{
    return result == CUDA_SUCCESS ||
           repair_fail(repair, "%s gave %s", what, status_name(LIBRARY_CUDA, (int)result));
}

static void repair_let_go(struct repair *repair)
{
    scratch_release(repair);
    free(repair->held.on_host);
    repair->held = (struct held){0};
}

void repair_start_over(struct repair *repair)
{
    repair_let_go(repair);
    *repair->fix.how = *repair->fix.error = '\0';
    repair->fix.exact = repair->fix.refused = repair->writing = repair->short_of_memory = false;
}
