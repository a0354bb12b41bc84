#include "pipeline/route.h"

#include "pipeline/settings.h"
#include "util/lock.h"

/* Side by side, so that a program's forms lie on few pages. */
static const union argument_form *form_of(const struct function *function, enum role role)
{
    static union argument_form forms[FUNCTION_COUNT], *next = forms, *made[FUNCTION_COUNT];
    static struct lock lock;
    union argument_form **kept = &made[function - api_functions], form;
    if (role == ROLE_LAUNCH)
        form.launch = launch_form_of(function);
    else if (!role_uses_gpu(role) || (form.work = flop_formula_of(function)).kind == FLOPS_UNKNOWN)
        return NULL;
    lock_take(&lock);
    if (!*kept) {
        *next = form;
        *kept = next++;
    }
    lock_release(&lock);
    return *kept;
}

static uint8_t word_of(const struct function *function, const char *names)
{
    const struct parameter *parameter = call_parameter(&(struct call){.function = function}, names);
    return parameter ? parameter->word : 0;
}

struct route route_describe(const struct function *function)
{
    struct route route = {.function = function,
                          .function_index = (uint16_t)(function - api_functions),
                          .role = (uint8_t)function->role,

                          .stream_word = word_of(function, "stream hStream"),
                          .traced = settings_trace(function),
                          .counted = settings.metrics};
    route.observed = route.traced || route.counted || settings.flight;
    route.form = route.observed ? form_of(function, route.role) : NULL;

    return route;
}
