#include "pipeline/tracking.h"

#include "api/library.h"
#include "pipeline/solver_info.h"
#include "state/capture.h"
#include "state/guard.h"
#include "state/handles.h"
#include "state/last_failure.h"
#include "state/modules.h"
#include "state/recent.h"
#include "state/solver_info.h"

#include <cuda.h>

static void note_load(void *call)
{
    modules_note_load(call);
}

static void note_lookup(void *call)
{
    modules_note_lookup(call);
}

static void note_create(void *call)
{
    handles_note_create(call);
    if (handle_made_on_gpu(call))
        infos_prepare();
}

static void note_destroy(void *call)
{
    handles_note_destroy(call);
}

static void read_stored_status(void *call)
{
    library_of(((struct call *)call)->function)->read_stored_status(call);
}

static void note_pointer_mode(struct thread *thread, const struct call *call)
{
    const struct parameter *first = parameters_begin(call->function);
    void *handle = argument_pointer(call, first);
    if (argument_integer(call, first + 1))
        thread->device_mode_handle = handle;
    else if (thread->device_mode_handle == handle)
        thread->device_mode_handle = NULL;
}

static inline void note_wait(struct thread *thread, const struct route *route,
                             const uint64_t *frame)
{
    recent_note_wait(thread, route->role, route_stream(route, frame));
    solver_info_collect(thread);
}

static void track_success(struct thread *thread, const struct route *route, struct call *call)
{
    switch (call->role) {
    case ROLE_SOLVE:
        if (thread->depth == 0)
            solver_info_watch(thread, call);
        break;
    case ROLE_CONTEXT_SYNC:
    case ROLE_STREAM_SYNC:
    case ROLE_SYNC:
    case ROLE_POLL:
        if (thread->depth == 0)
            note_wait(thread, route, call->frame);
        break;
    case ROLE_ALLOCATE:
        last_failure_note_allocation((uint64_t)allocation_bytes(call));
        break;
    case ROLE_MODULE_LOAD:
        run_on_private_stack(thread, note_load, call);
        break;
    case ROLE_KERNEL_LOOKUP:
        if (!modules_lookup_is_repeat(call))
            run_on_private_stack(thread, note_lookup, call);
        break;
    case ROLE_HANDLE_CREATE:
        run_with_driver(thread, note_create, call);
        break;
    case ROLE_HANDLE_DESTROY:
        run_on_private_stack(thread, note_destroy, call);
        break;
    case ROLE_POINTER_MODE:
        note_pointer_mode(thread, call);
        break;
    case ROLE_CAPTURE_BEGIN:
        capture_note_begin();
        break;
    default:
        break;
    }
}

static bool ends_capture(int status)
{
    return status == CUDA_SUCCESS || status == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
           status == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

void track(struct thread *thread, const struct route *route, struct call *call)
{
    if (call->role == ROLE_NO_STATUS || call->role == ROLE_READS_STATUS ||
        (call->role == ROLE_STORES_STATUS && !call->injected))
        call->status = 0;
    if (call->role >= ROLE_STORES_STATUS)
        run_guarded(ON_CALLERS_STACK, thread, read_stored_status, call);
    if (call->role == ROLE_CAPTURE_END && !call->injected && ends_capture(call->status))
        capture_note_end();
    if (!inner_calls_are_seen && thread->depth && !is_cuda_api(thread->outer) &&
        is_cuda_api(call->function))
        inner_calls_are_seen = true;
    if (!call->status)
        track_success(thread, route, call);
}
