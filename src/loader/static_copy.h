/* Copies of a library that were linked into another object. */
#pragma once

#include "api/table.h"
#include "loader/objects.h"

/* Whether the object has cuBLAS linked into it. The first answer reads all its read-only data. */
bool object_embeds_cublas(const struct object *object);

/* Whether the object defines a library's `static_marker` and its version query in .dynsym, and is
 * not that library. A set of stubs under the library's names lacks one or the other. */
bool object_exports_static_copy(const struct object *object);

/* Whether this is one of the functions that such an object calls through its own PLT. */
bool is_of_exported_copy(const struct object *object, const char *name);

/* Records that cuwhy sees the object's calls of its copy. `entries` is NULL, or has the address of
 * each function of the signature table that .symtab names, and is never freed. */
void static_copy_note_seen(const struct object *object, void *const *entries);
bool static_copy_is_seen(const struct object *object);

/* Whether a function whose call was seen lies in a static copy. */
bool is_in_static_copy(const void *function);

/* NULL unless the object's entry points were patched, and it has this one. */
void *static_copy_entry(const struct object *object, const struct function *function);
