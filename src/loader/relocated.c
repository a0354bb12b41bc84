#include "loader/relocated.h"

#include "loader/find_object.h"

static uintptr_t value_of(const struct object *object, const ElfW(Rela) * slot)
{
    return __atomic_load_n((uintptr_t *)(object->elf.base + slot->r_offset), __ATOMIC_ACQUIRE);
}

/* Before relocation, a jump slot holds an offset into the PLT. A real address may be that low
 * too. */
static bool call_slot_is_filled(const struct object *object, const ElfW(Rela) * slot)
{
    uintptr_t value = value_of(object, slot);
    return !value || value >= object->end - object->elf.base ||
           object_at((const void *)value, &(struct object){0});
}

static bool must_become_an_address(const ElfW(Rela) * slot, const ElfW(Sym) * symbols)
{
    return ELF64_R_TYPE(slot->r_info) == ADDRESS_SLOT &&
           symbols[ELF64_R_SYM(slot->r_info)].st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
}

/* The loader relocates the PLT's GOT entries last. An object built with -fno-plt has none. */
static bool last_slot_is_filled(const struct object *object)
{
    struct elf_relocations tables[2];
    elf_relocations(object->elf, tables);
    if (tables[0].first != tables[0].end)
        return call_slot_is_filled(object, tables[0].end - 1);
    for (const ElfW(Rela) *slot = tables[1].end; slot != tables[1].first;)
        if (must_become_an_address(--slot, tables[1].symbols))
            return value_of(object, slot);
    return true;
}

bool object_is_relocated(const struct object *object)
{
    object_finder *find = loaders_finder();
    struct found_object found;
    if (!object->elf.dynamic)
        return true;
    return find ? find(object->elf.dynamic, &found) == 0 : last_slot_is_filled(object);
}
