#include "util/registry.h"

#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_PROBE = 16 };

static const void *key_of(const unsigned char *slot)
{
    const void *key;
    memcpy(&key, slot, sizeof key);
    return key;
}

/* The key's slot, or else an empty one, or else the one to give up. */
static unsigned char *slot_for(const struct registry *registry, const void *key)
{
    size_t home = hash_mix(0, (uintptr_t)key), size = sizeof key + registry->value_size;
    for (size_t step = 0; step < LONGEST_PROBE; step++) {
        unsigned char *slot = registry->slots + (home + step) % registry->capacity * size;
        if (key_of(slot) == key || !key_of(slot))
            return slot;
    }
    return registry->slots + home % registry->capacity * size;
}

void registry_put(struct registry *registry, const void *key, const void *value)
{
    lock_take(&registry->lock);
    if (!registry->slots)
        registry->slots = calloc(registry->capacity, sizeof key + registry->value_size);
    if (registry->slots && key) {
        unsigned char *slot = slot_for(registry, key);
        /* The key last, as a child that is forked in between keeps the table. */
        memset(slot, 0, sizeof key);
        atomic_signal_fence(memory_order_seq_cst);
        memcpy(slot + sizeof key, value, registry->value_size);
        atomic_signal_fence(memory_order_seq_cst);
        memcpy(slot, &key, sizeof key);
    }
    lock_release(&registry->lock);
}

bool registry_get(struct registry *registry, const void *key, void *value)
{
    lock_take(&registry->lock);
    const unsigned char *slot = registry->slots && key ? slot_for(registry, key) : NULL;
    bool found = slot && key_of(slot) == key;
    if (found)
        memcpy(value, slot + sizeof key, registry->value_size);
    lock_release(&registry->lock);
    return found;
}
