#include "loader/static_copy.h"

#include "api/library.h"
#include "loader/embedded.h"
#include "util/names.h"
#include "util/registry.h"

#include <stdlib.h>

/* The search reads hundreds of megabytes of a large library, so it is done once. */
static struct registry answers = REGISTRY(bool, 64);

bool object_embeds_cublas(const struct object *object)
{
    bool embeds = object_exports_static_copy(object);
    if (starts_with(elf_soname(object->elf), "libcublas") ||
        registry_get(&answers, object->headers, &embeds))
        return embeds;
    for (unsigned i = 0; i < object->header_count && !embeds; i++) {
        const ElfW(Phdr) *segment = &object->headers[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            embeds = holds_cublas((const void *)(object->elf.base + segment->p_vaddr),
                                  segment->p_filesz);
    }
    registry_put(&answers, object->headers, &embeds);
    return embeds;
}

static bool exports_copy_of(const struct object *object, const struct library_descriptor *library)
{
    return library->static_marker && elf_symbol(object->elf, library->static_marker, NULL) &&
           elf_symbol(object->elf, library->version_function, NULL) && !object_is_ours(object) &&
           !starts_with(elf_soname(object->elf), library->file_prefix);
}

bool object_exports_static_copy(const struct object *object)
{
    for (enum library library = 0; library < LIBRARY_COUNT; library++)
        if (exports_copy_of(object, libraries[library]))
            return true;
    return false;
}

bool is_of_exported_copy(const struct object *object, const char *name)
{
    const struct function *function = function_find(name);
    return function && exports_copy_of(object, library_of(function));
}

/* Newest first. Never freed, so that it can be read without a lock. */
static _Atomic(struct seen_copy *) seen_copies;

struct seen_copy {
    uint64_t key;
    void *const *entries;
    struct seen_copy *next;
};

static const struct seen_copy *find_seen(const struct object *object)
{
    const struct seen_copy *copy = seen_copies;
    for (uint64_t key = copy ? object_key(object) : 0; copy && copy->key != key;)
        copy = copy->next;
    return copy;
}

void static_copy_note_seen(const struct object *object, void *const *entries)
{
    struct seen_copy *copy = entries || !find_seen(object) ? malloc(sizeof *copy) : NULL;
    if (!copy)
        return;
    *copy = (struct seen_copy){object_key(object), entries, seen_copies};
    while (!atomic_compare_exchange_weak(&seen_copies, &copy->next, copy))
        ;
}

bool static_copy_is_seen(const struct object *object)
{
    return find_seen(object);
}

bool is_in_static_copy(const void *function)
{
    struct object object;
    return object_of_code(function, &object) &&
           (find_seen(&object) || object_exports_static_copy(&object));
}

void *static_copy_entry(const struct object *object, const struct function *function)
{
    const struct seen_copy *copy = find_seen(object);
    return copy && copy->entries ? copy->entries[function - api_functions] : NULL;
}
