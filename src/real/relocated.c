#include "real/relocated.h"

#include "real/libc.h"

typedef int object_finder(const void *address, void *description);
enum { DESCRIPTION_WORDS = 16 };

/* From glibc 2.35. It learns of an object after relocation, and GCC's unwinder depends on it. */
static object_finder *loaders_finder(void)
{
    static _Atomic(void *) finder;
    static atomic_bool missing;
    if (!missing && !next_definition(&finder, "_dl_find_object"))
        missing = true;
    return finder;
}

/* The loader fills this slot last. Before that it holds an offset into the object's own PLT. */
static bool last_call_slot_is_filled(const struct object *object)
{
    struct elf_relocations tables[2];
    elf_relocations(object->elf, tables);
    if (!object->elf.base || tables[0].first == tables[0].end)
        return true;
    const uintptr_t *slot = (const void *)(object->elf.base + tables[0].end[-1].r_offset);
    uintptr_t value = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    return !value || value >= object->end - object->elf.base;
}

bool object_is_relocated(const struct object *object)
{
    object_finder *find = loaders_finder();
    uint64_t description[DESCRIPTION_WORDS];
    if (!object->elf.dynamic)
        return true;
    return find ? find(object->elf.dynamic, description) == 0 : last_call_slot_is_filled(object);
}
