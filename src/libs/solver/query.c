#include "libs/solver/query.h"

#include "loader/objects.h"
#include "state/handles.h"
#include "util/names.h"
#include "util/numbers.h"
#include "util/safe_read.h"

#include <cusolver_common.h>

/* The routine may have refused before it read them. */
static bool host_inputs_are_readable(const struct call *call, const struct problem *problem)
{
    const struct parameter *bound = call_parameter(call, "vl");
    const void *params = call_pointer(call, "params");
    if (bound && is_pointer(bound->type) && !problem->interval.known &&
        (call_pointer(call, "vl") || call_pointer(call, "vu") ||
         call_integer(call, "range", 0) == CUSOLVER_EIG_RANGE_V))
        return false;
    return params ? parameter_block_is_readable(params)
                  : !call_parameter(call, "params") || strstr(call_name(call), "DnX");
}

bool query_is_safe(const struct call *call, const struct problem *problem)
{
    struct handle_state handle = handle_state_of(call);
    for (unsigned i = 0; i < problem->size_count; i++)
        if (problem->sizes[i].value < 1)
            return false;
    return handle.known && !handle.destroyed && host_inputs_are_readable(call, problem);
}

bool query_begin(struct query *query, const struct call *call)
{
    static const char suffix[] = "_bufferSize";
    const char *given = call_name(call);
    struct phrase name = phrase("%s%s", given, ends_with(given, suffix) ? "" : suffix);
    struct request *request = &query->request;
    query->on_device = query->on_host = 0;
    request_begin(request, function_find(name.text), sibling_symbol(call->real, name.text));
    const struct parameter *size =
        request->call.function ? workspace_size_parameter(&request->call) : NULL;
    if (!size)
        return false;
    request_inherit(request, call);
    request_put(request, size, ADDRESS(&query->on_device));
    REQUEST_SET(request, {"workspaceInBytesOnHost", ADDRESS(&query->on_host)},
                {"h_meig meig", ADDRESS(&query->unwanted)});
    return request_is_ready(request);
}

void query_cap(struct query *query, const char *globs, int64_t cap)
{
    const struct call *call = &query->request.call;
    FOR_EACH_PARAMETER (parameter, call->function)
        if (matches_any(globs, parameter_name(parameter)))
            request_put(&query->request, parameter, least(argument_integer(call, parameter), cap));
}

int64_t query_answer(const struct query *query)
{
    const struct call *call = &query->request.call;
    bool narrow = workspace_size_parameter(call)->type.kind == KIND_I32;
    return call->status ? 0 : most(narrow ? (int32_t)query->on_device : query->on_device, 0);
}
