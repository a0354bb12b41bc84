/* GOT patching. An object calls an imported function through an entry in its global offset table.
 * LD_PRELOAD does not reach every entry: RTLD_DEEPBIND, for one, bypasses cuwhy's exports. So cuwhy
 * finds the entries through the object's relocations, and overwrites them. */
#pragma once

#include "loader/objects.h"

struct got_entry {
    const char *name;
    void **slot;
    bool unresolved; /* bound lazily, and not called yet */
    bool own;        /* the object defines the function itself, in a static copy of a library */
};

/* Visits the GOT entries of the functions that `wanted` accepts: those that the object imports, and
 * those of a static copy that it exports. Call it inside objects_search. Returns false if the
 * loader has not relocated the object yet. */
bool got_visit(const struct object *object, bool (*wanted)(const char *name),
               void (*visit)(const struct object *object, const struct got_entry *got_entry));

void got_patch(const struct object *object, const struct got_entry *got_entry, void *function);
