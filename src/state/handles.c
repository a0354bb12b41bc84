#include "state/handles.h"

#include "loader/driver.h"
#include "loader/objects.h"
#include "util/names.h"
#include "util/registry.h"

static struct registry handles = REGISTRY(struct handle_state, 4096);

static void *first_argument(const struct call *call)
{
    return argument_pointer(call, parameters_begin(call->function));
}

void handles_note_create(const struct call *call)
{
    struct handle_state state = {
        .known = true, .ordinal = -1, .type = handle_type_of(call->function)};
    if (handle_made_on_gpu(call))
        DRIVER(cuCtxGetDevice, &state.ordinal);
    registry_put(&handles, *(void **)first_argument(call), &state);
}

void handles_note_destroy(const struct call *call)
{
    registry_put(&handles, first_argument(call), &(struct handle_state){true, true, -1, NULL});
}

static bool takes_handles_of(const struct function *function, const struct handle_type *made)
{
    const struct handle_type *type = handle_type_of(function);
    return type && (type == made || (type->also_takes && equal(type->also_takes, made->name)));
}

struct handle_state handle_state_of(const struct call *call)
{
    struct handle_state state;
    bool found = call->role != ROLE_HANDLE_CREATE &&
                 registry_get(&handles, call_pointer(call, "handle lightHandle"), &state) &&
                 (state.destroyed || takes_handles_of(call->function, state.type));
    return found ? state : (struct handle_state){.ordinal = -1};
}

bool handle_was_refused(const struct call *call)
{
    return is_cuda_api(call->function) && !call->injected &&
           (call->status == CUDA_ERROR_INVALID_HANDLE ||
            call->status == CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

bool handle_ask(const struct call *call, const char *getter, void *answer)
{
    struct handle_state state = handle_state_of(call);
    int (*get)(void *, void *) =
        getter && state.known && !state.destroyed ? sibling_symbol(call->real, getter) : NULL;
    return get && get(call_pointer(call, "handle"), answer) == 0;
}

bool handle_stream(const struct call *call, void **stream)
{
    const struct handle_type *type = handle_type_of(call->function);
    return type && handle_ask(call, type->get_stream, stream);
}

bool handle_in_device_mode(const struct call *call)
{
    const struct handle_type *type = handle_type_of(call->function);
    int mode = 0;
    return type && handle_ask(call, type->get_pointer_mode, &mode) && mode;
}
