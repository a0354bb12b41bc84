/* The slots through which a loaded object reaches other objects' functions. */
#pragma once

#include "real/objects.h"

struct import {
    const char *name;
    void **slot;
    bool unresolved; /* bound lazily, and not called yet */
};

/* Visits those whose names `wanted` accepts. Call it inside objects_search.
 * False where the loader has not relocated the object yet. */
bool imports_visit(const struct object *object, bool (*wanted)(const char *name),
                   void (*visit)(const struct object *object, const struct import *import));

void import_redirect(const struct object *object, const struct import *import, void *function);

/* In the object that holds `inside`. Only a slot for calls: a program may compare addresses. */
void imports_replace_call(const void *inside, const void *old, void *new);
