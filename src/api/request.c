#include "api/request.h"

#include <strings.h>

void request_begin(struct request *request, const struct function *function, void *real)
{
    *request = (struct request){.call = {.function = function, .real = real}};
    request->call.frame = request->frame;
    if (function)
        request->missing = (UINT32_C(1) << function->parameter_count) - 1;
}

void request_put(struct request *request, const struct parameter *parameter, int64_t value)
{
    uint32_t bit = UINT32_C(1) << (parameter - parameters_begin(request->call.function));
    request->frame[parameter->word] = (uint64_t)value;
    bool fits = argument_integer(&request->call, parameter) == value;
    request->missing = fits ? request->missing & ~bit : request->missing | bit;
}

/* An int may be passed as an int64_t and the reverse, but pointers to them may not. */
static bool can_pass(struct type given, struct type wanted)
{
    if (given.pointer_depth != wanted.pointer_depth)
        return false;
    if (given.kind == wanted.kind)
        return true;
    if (given.pointer_depth)
        return wanted.kind == KIND_VOID;
    return given.kind <= KIND_ENUM && wanted.kind <= KIND_ENUM;
}

void request_inherit(struct request *request, const struct call *from)
{
    if (!request->call.function)
        return;
    FOR_EACH_PARAMETER (wanted, request->call.function)
        FOR_EACH_PARAMETER (given, from->function)
            if (can_pass(given->type, wanted->type) &&
                strcasecmp(parameter_name(given), parameter_name(wanted)) == 0)
                request_put(request, wanted, argument_integer(from, given));
}

void request_set(struct request *request, const struct argument *arguments, size_t count)
{
    for (size_t i = 0; request->call.function && i < count; i++) {
        const struct parameter *parameter = call_parameter(&request->call, arguments[i].names);
        if (parameter)
            request_put(request, parameter, arguments[i].value);
    }
}
