#include "loader/relocated.h"

#include "loader/find_object.h"

static uintptr_t value_of(const struct object *object, const ElfW(Rela) * relocation)
{
    return __atomic_load_n((uintptr_t *)(object->elf.base + relocation->r_offset),
                           __ATOMIC_ACQUIRE);
}

/* Before relocation, a jump slot holds an offset into the PLT. A real address may be that low
 * too. */
static bool jump_slot_is_relocated(const struct object *object, const ElfW(Rela) * relocation)
{
    uintptr_t value = value_of(object, relocation);
    return !value || value >= object->end - object->elf.base ||
           object_at((const void *)value, &(struct object){0});
}

static bool is_function_glob_dat(const ElfW(Rela) * relocation, const ElfW(Sym) * symbols)
{
    return ELF64_R_TYPE(relocation->r_info) == RELOC_GLOB_DAT &&
           symbols[ELF64_R_SYM(relocation->r_info)].st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
}

/* The loader relocates the PLT's GOT entries last. An object built with -fno-plt has none. */
static bool last_got_entry_is_relocated(const struct object *object)
{
    struct elf_relocations tables[2];
    elf_relocations(object->elf, tables);
    if (tables[0].first != tables[0].end)
        return jump_slot_is_relocated(object, tables[0].end - 1);
    for (const ElfW(Rela) *relocation = tables[1].end; relocation != tables[1].first;)
        if (is_function_glob_dat(--relocation, tables[1].symbols))
            return value_of(object, relocation);
    return true;
}

bool object_is_relocated(const struct object *object)
{
    object_finder *find = loaders_finder();
    struct found_object found;
    if (!object->elf.dynamic)
        return true;
    return find ? find(object->elf.dynamic, &found) == 0 : last_got_entry_is_relocated(object);
}
