#include "preload/routes.h"

#include "base/lock.h"
#include "base/names.h"
#include "base/pages.h"
#include "preload/express.h"
#include "preload/settings.h"
#include "real/imports.h"
#include "real/resolve.h"

#include <errno.h>

extern char thunks[THUNK_SLOTS][THUNK_SIZE];

_Atomic(struct binding *) bindings[EXPORT_SLOTS];
_Alignas(4096) struct route thunk_routes[THUNK_SLOTS];

static struct lock lock;
/* Thunks are handed out from both ends, and the first few share a page with the lanes. */
static atomic_uint first_free_thunk = DIRECT_THUNKS, end_of_free_thunks = THUNK_SLOTS;
static atomic_bool any_export_used;

/* Under the lock. Side by side, so that a program's forms lie on few pages. */
static const union argument_form *form_of(const struct function *function, enum role role)
{
    static union argument_form forms[FUNCTION_LIMIT], *next = forms, *made[FUNCTION_LIMIT];
    union argument_form **form = &made[function - api_functions];
    if (*form || !role_uses_gpu(role))
        return *form;
    if (role == ROLE_LAUNCH)
        next->launch = launch_form_of(function);
    else if ((next->work = work_formula_of(function)).kind == WORK_UNKNOWN)
        return NULL;
    return *form = next++;
}

static uint8_t word_of(const struct function *function, const char *names)
{
    const struct parameter *parameter = call_parameter(&(struct call){.function = function}, names);
    return parameter ? parameter->word : 0;
}

/* Under the lock. */
static struct route describe(const struct function *function)
{
    struct route route = {.function = function,
                          .function_index = (uint16_t)(function - api_functions),
                          .role = (uint8_t)function_role(function),
                          .kernel_word = word_of(function, "f"),
                          .stream_word = word_of(function, "stream hStream"),
                          .traced = settings_trace(function),
                          .counted = settings.metrics};
    route.observed = route.traced || route.counted || settings.flight;
    route.form = route.observed ? form_of(function, route.role) : NULL;
    express_plan(&route);
    return route;
}

/* Never freed. */
static struct binding *new_binding(void)
{
    enum { AT_A_TIME = RESERVE_PIECE_BYTES / sizeof(struct binding) };
    static struct binding *next, *end;
    if (next == end) {
        next = pages_get(AT_A_TIME * sizeof *next);
        end = next ? next + AT_A_TIME : NULL;
    }
    return next ? next++ : NULL;
}

static const struct route *bind(unsigned slot, void *real, const struct object *calling)
{
    static THREAD_LOCAL struct route unkept;
    lock_take(&lock);
    struct route route = describe(&api_functions[slot / VERSIONS_PER_LIBRARY]);
    route.slot = (uint16_t)slot;
    route.real = real;
    struct binding *binding = bindings[slot];
    while (binding && binding->callers_size)
        binding = binding->next;
    if (!binding && (binding = new_binding())) {
        binding->route = route;
        binding->next = bindings[slot];
        bindings[slot] = binding;
    }
    if (binding) {
        binding->route.real = real;
        binding->callers_start = calling->start;
        binding->callers_size = calling->end - calling->start;
    } else {
        unkept = route;
    }
    any_export_used = true;
    lock_release(&lock);
    return binding ? &binding->route : &unkept;
}

/* The exports lie far apart, and each call of one has its caller looked up. So from its first call
 * on, an object calls a thunk. Half of the thunks are saved for dlsym, which has no other way. */
static void shorten(const struct route *route, const char *version, const struct object *calling)
{
    const char *name = function_name(route->function);
    if (end_of_free_thunks - first_free_thunk > THUNK_SLOTS / 2 &&
        resolve_if_kept_loaded(calling, name) == route->real)
        imports_replace_call((void *)calling->start, own_export(name, version),
                             route_wrap(route->function, route->real));
}

COLD const struct route *route_make(unsigned slot, uintptr_t caller)
{
    int saved_errno = errno;
    const struct function *function = &api_functions[slot / VERSIONS_PER_LIBRARY];
    const char *version = api_symbol_versions[function->library][slot % VERSIONS_PER_LIBRARY];
    settings_start();
    void *real = resolve_reference(function_name(function), version, (void *)caller);
    /* Code made at run time is in no object. */
    enum { GENERATED_CODE_SPAN = 1 << 16 };
    struct object calling = {.start = caller & -(uintptr_t)GENERATED_CODE_SPAN};
    calling.end = calling.start + GENERATED_CODE_SPAN;
    bool in_object = object_at((void *)caller, &calling);
    const struct route *route = real ? bind(slot, real, &calling) : NULL;
    if (route && in_object)
        shorten(route, version, &calling);
    errno = saved_errno;
    return route;
}

static char *thunk_made_for(const struct function *function, const void *real, unsigned first,
                            unsigned end)
{
    for (unsigned thunk = first; thunk < end; thunk++)
        if (thunk_routes[thunk].real == real && thunk_routes[thunk].function == function)
            return thunks[thunk];
    return NULL;
}

/* A CUDA runtime asks for all of the driver's functions at once, and calls few. */
static bool is_seldom_called(const struct function *function)
{
    const char *usual =
        "cuLaunchKernel* cuGraphLaunch* cuKernelGetFunction cuStreamSynchronize* "
        "cuMemsetD8Async cuMemcpyAsync cuMemcpy[HD]to[HD]Async_v2 cuMemcpy[HD]to[HD]_v2";
    return function->library == LIBRARY_CUDA && !matches_any(usual, function_name(function));
}

/* THUNK_SLOTS where none is left. */
static unsigned take_thunk(const struct route *route)
{
    bool seldom_called = is_seldom_called(route->function);
    for (unsigned thunk = 0; thunk < DIRECT_THUNKS && !seldom_called; thunk++)
        if (!thunk_routes[thunk].real && express_thunk_suits(thunk, route))
            return thunk;
    if (first_free_thunk == end_of_free_thunks)
        return THUNK_SLOTS;
    return seldom_called ? --end_of_free_thunks : first_free_thunk++;
}

static char *make_thunk(const struct function *function, void *real)
{
    struct route route = describe(function);
    unsigned thunk = take_thunk(&route);
    if (thunk == THUNK_SLOTS)
        return NULL;
    route.slot = (uint16_t)(EXPORT_SLOTS + thunk);
    thunk_routes[thunk] = route;
    /* Last, so that the child of a fork finds no route half written. */
    __atomic_store_n(&thunk_routes[thunk].real, real, __ATOMIC_RELEASE);
    return thunks[thunk];
}

void *route_wrap(const struct function *function, void *real)
{
    struct object object;
    if (object_at(real, &object) && object_is_ours(&object))
        return real;
    settings_start();
    lock_take(&lock);
    void *wrapped = thunk_made_for(function, real, 0, first_free_thunk);
    if (!wrapped)
        wrapped = thunk_made_for(function, real, end_of_free_thunks, THUNK_SLOTS);
    if (!wrapped)
        wrapped = make_thunk(function, real);
    lock_release(&lock);
    return wrapped ? wrapped : real;
}

const void *route_unwrap(const void *address)
{
    uintptr_t thunk = ((uintptr_t)address - (uintptr_t)thunks) / THUNK_SIZE;
    return thunk < THUNK_SLOTS && thunk_routes[thunk].real ? thunk_routes[thunk].real : address;
}

void routes_after_dlclose(void)
{
    for (unsigned slot = 0; slot < EXPORT_SLOTS && any_export_used; slot++)
        for (struct binding *binding = bindings[slot]; binding; binding = binding->next) {
            struct object object;
            if (binding->callers_size && !(object_at(binding->route.real, &object) &&
                                           object_at((void *)binding->callers_start, &object)))
                binding->callers_size = 0;
        }
}
