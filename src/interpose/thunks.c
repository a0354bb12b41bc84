/* Hands out the anonymous stubs, each of which stands for one real function. */
#include "interpose/stubs.h"
#include "loader/objects.h"
#include "pipeline/settings.h"
#include "util/lock.h"

extern char thunks[THUNK_SLOTS][THUNK_SIZE];

struct route thunk_routes[THUNK_SLOTS];
static struct lock lock;
static unsigned thunk_count;

static unsigned find_or_make(const struct function *function, void *real)
{
    unsigned thunk = 0;
    while (thunk < thunk_count &&
           (thunk_routes[thunk].real != real || thunk_routes[thunk].function != function))
        thunk++;
    if (thunk == thunk_count && thunk < THUNK_SLOTS) {
        thunk_routes[thunk] = route_describe(function);
        thunk_routes[thunk].real = real;
        /* Last, so that the child of a fork finds no route half written. */
        __atomic_store_n(&thunk_count, thunk + 1, __ATOMIC_RELEASE);
    }
    return thunk;
}

void *thunk_wrap(const struct function *function, void *real)
{
    struct object object;
    if (object_at(real, &object) && object_is_ours(&object))
        return real;
    settings_start();
    lock_take(&lock);
    unsigned thunk = find_or_make(function, real);
    lock_release(&lock);
    return thunk < THUNK_SLOTS ? thunks[thunk] : real;
}

const void *thunk_unwrap(const void *address)
{
    uintptr_t thunk = ((uintptr_t)address - (uintptr_t)thunks) / THUNK_SIZE;
    return thunk < THUNK_SLOTS && thunk_routes[thunk].real ? thunk_routes[thunk].real : address;
}
