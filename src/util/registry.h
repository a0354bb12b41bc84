/* What we remember about the program's handles. Bounded: when full, new keys push old ones out. */
#pragma once

#include "util/lock.h"

#include <stddef.h>

struct registry {
    size_t value_size, capacity;
    struct lock lock;
    unsigned char *slots; /* allocated at the first put */
};

#define REGISTRY(type, slot_count)                           \
    {                                                        \
        .value_size = sizeof(type), .capacity = (slot_count) \
    }

void registry_put(struct registry *registry, const void *key, const void *value);
bool registry_get(struct registry *registry, const void *key, void *value);
