#include "libs/driver/old_runtime.h"

#include "loader/objects.h"
#include "state/kernel.h"

bool runtime_checks_launch_limits(const struct call *call)
{
    int (*get_version)(int *) = sibling_symbol(call->real, "cudaRuntimeGetVersion"), version;
    return get_version && get_version(&version) == 0 && version < 13000;
}

/* The runtime may load the kernel's module now, and the tracker must see that. */
void *runtime_kernel(const struct call *call)
{
    int (*get_function)(void **, const void *) = sibling_symbol(call->real, "cudaGetFuncBySymbol");
    void *stub = call_pointer(call, "func"), *function = NULL;
    if (kernel_is_genuine(stub))
        return stub;
    struct thread *thread = this_thread;
    struct nested_calls nested = thread->nested;
    thread->scope = SCOPE_LIBRARY;
    bool found = get_function && get_function(&function, stub) == 0;
    thread->scope = SCOPE_CUWHY;
    thread->nested = nested;
    return found ? function : NULL;
}

void runtime_bind_context(const struct call *call)
{
    runtime_kernel(call);
}
