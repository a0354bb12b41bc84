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

bool handle_made_on_gpu(const struct call *create)
{
    return matches_any("cublasCreate* cusolver*", call_name(create));
}

void handles_note_create(const struct call *call)
{
    struct handle_state state = {.known = true, .ordinal = -1, .maker = call_name(call)};
    if (handle_made_on_gpu(call))
        DRIVER(cuCtxGetDevice, &state.ordinal);
    registry_put(&handles, *(void **)first_argument(call), &state);
}

void handles_note_destroy(const struct call *call)
{
    registry_put(&handles, first_argument(call), &(struct handle_state){true, true, -1, NULL});
}

/* By what precedes "Create". So cuBLASLt takes cuBLAS's handles too, as it does. */
static bool takes_handles_of(const char *name, const char *maker)
{
    return strncmp(name, maker, (size_t)(strchr(maker, 'C') - maker)) == 0 &&
           starts_with(name, "cublasXt") == starts_with(maker, "cublasXt");
}

struct handle_state handle_state_of(const struct call *call)
{
    struct handle_state state;
    bool found = call->role != ROLE_HANDLE_CREATE &&
                 registry_get(&handles, call_pointer(call, "handle lightHandle"), &state) &&
                 (state.destroyed || takes_handles_of(call_name(call), state.maker));
    return found ? state : (struct handle_state){.ordinal = -1};
}

bool handle_was_refused(const struct call *call)
{
    return call->function->library >= LIBRARY_CUDART && !call->injected &&
           (call->status == CUDA_ERROR_INVALID_HANDLE ||
            call->status == CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

static bool ask_handle(const struct call *call, const char *getter, void *answer)
{
    struct handle_state state = handle_state_of(call);
    int (*get)(void *, void *) =
        state.known && !state.destroyed ? sibling_symbol(call->real, getter) : NULL;
    return get && get(call_pointer(call, "handle"), answer) == 0;
}

bool handle_stream(const struct call *call, void **stream)
{
    const char *name = call_name(call);
    if (starts_with(name, "cublasXt"))
        return false;
    if (call->function->library == LIBRARY_CUBLAS)
        return ask_handle(call, "cublasGetStream_v2", stream);
    return starts_with(name, "cusolverDn") && ask_handle(call, "cusolverDnGetStream", stream);
}

bool handle_in_device_mode(const struct call *call)
{
    int mode = 0;
    return call->function->library == LIBRARY_CUBLAS && !starts_with(call_name(call), "cublasXt") &&
           ask_handle(call, "cublasGetPointerMode_v2", &mode) && mode;
}

bool handle_narrows_floats(const struct call *call)
{
    enum { TENSOR_OP_MATH = 1, WITHOUT_FLAGS = 15 };
    int mode = 0;
    return ask_handle(call, "cublasGetMathMode", &mode) && (mode & WITHOUT_FLAGS) == TENSOR_OP_MATH;
}
