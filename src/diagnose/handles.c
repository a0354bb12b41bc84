/* Handles that cannot be used. */
#include "diagnose/rule.h"

static bool null_handle(const struct facts *facts, struct finding *finding)
{
    const struct call *call = facts->call;
    const struct parameter *handle = handle_parameter(call->function);
    if (!call->status || !handle || handle->type.kind != KIND_HANDLE ||
        handle->type.pointer_depth || argument_pointer(call, handle))
        return false;
    say(finding, "its handle is NULL");
    say_what_came_before(facts, finding);
    return advise(finding, "create the handle before this call, and check the status of that");
}

static bool destroyed(const struct facts *facts, struct finding *finding)
{
    if (!facts->handle.destroyed || facts->handle.with_context)
        return false;
    say(finding, "its handle, %p, was destroyed earlier", call_handle(facts->call));
    return advise(finding, "keep the handle until its last use; look for a copied object whose "
                           "destructor destroys it");
}

/* Some calls on such a handle still work, so this is reported only after a failure. */
static bool context_destroyed(const struct facts *facts, struct finding *finding)
{
    if (!facts->handle.with_context || refused(facts))
        return false;
    say(finding, "its handle, %p, belongs to a context that was reset or destroyed earlier",
        call_handle(facts->call));
    return advise(finding, "destroy handles before cudaDeviceReset, and create new ones after it");
}

static bool wrong_device(const struct facts *facts, struct finding *finding)
{
    int made_on = facts->handle.ordinal, current = facts->device.ordinal;
    if (refused(facts) || made_on < 0 || !facts->device.known || made_on == current)
        return false;
    say(finding, "its handle was made on GPU %d, and the current device is GPU %d", made_on,
        current);
    return advise(finding, "call cudaSetDevice(%d) first, or keep one handle for each device",
                  made_on);
}

const struct rule handle_rules[] = {
    {"handle.null", ANY_CALL, ON_STATE | BEFORE_CHECKED_CALL, null_handle},
    {"handle.destroyed", ANY_CALL, ON_STATE | BEFORE_CHECKED_CALL, destroyed},
    {"handle.destroyed", ANY_CALL, ON_STATE, context_destroyed},
    {"handle.wrong-device", ANY_CALL, ON_STATE | BEFORE_CHECKED_CALL, wrong_device},
    {0},
};
