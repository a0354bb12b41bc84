/* The slots through which a loaded object reaches other objects' functions. */
#pragma once

#include "loader/objects.h"

struct got_entry {
    const char *name;
    void **slot;
    bool unresolved; /* bound lazily, and not called yet */
};

/* Visits those whose names `wanted` accepts. Call it inside objects_search.
 * False where the loader has not relocated the object yet. */
bool got_visit(const struct object *object, bool (*wanted)(const char *name),
               void (*visit)(const struct object *object, const struct got_entry *got_entry));

void got_patch(const struct object *object, const struct got_entry *got_entry, void *function);
