/* Reads an ELF file for the functions of a library that was linked into it, and for the way in
 * which the file calls them. The file may be damaged, so every read is checked. */
#pragma once

#include "api/table.h"

#include <stddef.h>

enum static_calls {
    CALLS_UNNAMED,     /* no symbol names them: the file is stripped, or holds no such library */
    CALLS_THROUGH_PLT, /* GOT patching sees them */
    CALLS_PATCHABLE,   /* direct, to entry points that can all be patched */
    CALLS_UNPATCHABLE, /* direct, with an entry point that cannot be, or not on x86-64 */
};

struct static_survey {
    bool has_marker; /* it defines a descriptor's `static_marker`, and its version query */
    enum static_calls calls;
    unsigned entry_count;
};

struct static_survey entry_points_survey(const void *file, size_t size);

/* For CALLS_UNNAMED and CALLS_UNPATCHABLE: a clause that says why the calls cannot be seen. */
static inline const char *static_calls_obstacle(enum static_calls calls)
{
    return calls == CALLS_UNNAMED ? "no symbol table names its routines"
                                  : "its functions begin with code that cuwhy does not patch";
}

struct entry_point {
    const struct function *function;
    uint64_t address; /* before relocation */
    const uint8_t *code;
    size_t prologue; /* how many bytes a jump would displace, or 0 where it cannot be patched */
};

/* Visits the functions that .symtab names, in each library that has a `static_marker`. */
void entry_points_visit(const void *file, size_t size,
                        void (*visit)(const struct entry_point *entry, void *context),
                        void *context);
