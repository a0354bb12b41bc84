#include "repair/preflight_cache.h"

#include "api/launch.h"
#include "util/numbers.h"

#include <stdatomic.h>

enum { SLOTS = 4096 };

static _Atomic uint64_t seen[SLOTS];

/* Part of every key, so that incrementing it invalidates all entries. */
static _Atomic uint64_t epoch = 1;

uint64_t preflight_key(const struct call *call)
{
    uint64_t hash = hash_mix(epoch, (uintptr_t)call->real);
    if (call->role == ROLE_LAUNCH) {
        struct launch launch;
        launch_decode(call, &launch);
        hash = hash_mix(hash, (uintptr_t)launched_handle(call));
        return launch_hash(hash, &launch);
    }
    FOR_EACH_PARAMETER (parameter, call->function)
        if (!is_pointer(parameter->type) && parameter->type.kind <= KIND_ENUM)
            hash = hash_mix(hash, (uint64_t)argument_integer(call, parameter));
    return hash;
}

bool preflight_cache_has(uint64_t signature)
{
    return atomic_load_explicit(&seen[signature % SLOTS], memory_order_relaxed) == signature;
}

void preflight_cache_add(uint64_t signature)
{
    atomic_store_explicit(&seen[signature % SLOTS], signature, memory_order_relaxed);
}

void preflight_cache_clear(void)
{
    epoch++;
}
