/* The routes of thunks. */
#include "base/lock.h"
#include "base/names.h"
#include "preload/express.h"
#include "preload/routes.h"
#include "preload/settings.h"
#include "real/objects.h"

extern char thunks[THUNK_SLOTS][THUNK_SIZE];

_Alignas(4096) struct route thunk_routes[THUNK_SLOTS];

static struct lock lock;
/* Thunks are handed out from both ends, so that those in use lie side by side. */
static atomic_uint first_free_thunk = DIRECT_THUNKS, end_of_free_thunks = THUNK_SLOTS;

unsigned thunks_left(void)
{
    return end_of_free_thunks - first_free_thunk;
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
        "cuLaunchKernel* cuGraphLaunch* cuKernelGetFunction cu*SetAttribute cuStreamSynchronize* "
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
    if (!thunks_left())
        return THUNK_SLOTS;
    return seldom_called ? --end_of_free_thunks : first_free_thunk++;
}

static char *make_thunk(const struct function *function, void *real)
{
    struct route route = route_describe(function);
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
