/* Where the trampoline enters C: finds a stub's route, and gives the call to the pipeline. */
#include "api/library.h"
#include "interpose/proc_address.h"
#include "interpose/stubs.h"
#include "loader/forward.h"
#include "output/paragraph.h"

#include <cuda.h>
#include <errno.h>

/* Looking a function up is the runtime's plumbing, not a call of the program's. */
static COLD void look_up(struct call *call)
{
    forward(call->frame, call->real, call->function->stack_words);
    int saved_errno = errno;
    if ((int)call->frame[FRAME_RESULT] == CUDA_SUCCESS)
        proc_address_wrap(call);
    errno = saved_errno;
}

/* The caller was built against a newer library than the one that is loaded. */
static COLD void refuse(uint64_t *frame, unsigned slot)
{
    static atomic_flag warned[FUNCTION_COUNT];
    const struct function *function = &api_functions[slot / VERSIONS_PER_LIBRARY];
    int saved_errno = errno;
    if (!atomic_flag_test_and_set(&warned[slot / VERSIONS_PER_LIBRARY]))
        warn_user(
            "%s was called, but the %s that is loaded has no such function; it returns a failure",
            function_name(function), library_of(function)->name);
    errno = saved_errno;
    call_set_result(&(struct call){.frame = frame},
                    status_of_class(function->library, STATUS_NOT_INITIALIZED));
}

static const struct route *route_find(unsigned slot, uintptr_t caller)
{
    if (slot >= EXPORT_SLOTS)
        return &thunk_routes[slot - EXPORT_SLOTS];
    for (const struct binding *binding = bindings[slot]; binding; binding = binding->next) {
        uintptr_t size = binding->callers_size;
        if (caller - binding->callers_start < size)
            return &binding->route;
    }
    return export_bind(slot, caller);
}

void dispatch(uint64_t *frame, unsigned slot)
{
    const struct route *route = route_find(slot, frame[FRAME_RETURN_ADDRESS]);
    if (!route) {
        refuse(frame, slot);
    } else if (route->role == ROLE_PROC_ADDRESS) {
        struct call call = route_call(route, frame);
        look_up(&call);
    } else {
        pipeline_run(frame, route);
    }
}
