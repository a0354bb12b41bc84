/* Handles that cannot be used. */
#include "diagnose/rule.h"

static bool null_handle(const struct facts *facts, struct finding *finding)
{
    const struct call *call = facts->call;
    const struct parameter *handle = call_parameter(call, "handle lightHandle");
    if (!call->status || !handle || handle->type.kind != KIND_HANDLE ||
        handle->type.pointer_depth || argument_pointer(call, handle))
        return false;
    say(finding, "its handle is NULL");
    say_what_came_before(facts, finding);
    return advise(finding, "create the handle before this call, and check the status of that");
}

static bool destroyed(const struct facts *facts, struct finding *finding)
{
    if (!facts->handle.destroyed)
        return false;
    say(finding, "its handle, %p, was destroyed earlier",
        call_pointer(facts->call, "handle lightHandle"));
    return advise(finding, "keep the handle until its last use; look for a copied object whose "
                           "destructor destroys it");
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
    {"handle.wrong-device", ANY_CALL, ON_STATE | BEFORE_CHECKED_CALL, wrong_device},
    {0},
};
