#include "loader/got.h"

#include "loader/static_copy.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static const ElfW(Phdr) *
    segment_at(const struct object *object, ElfW(Word) type, uintptr_t address)
{
    for (unsigned i = 0; i < object->header_count; i++) {
        const ElfW(Phdr) *segment = &object->headers[i];
        if (segment->p_type == type &&
            address - object->elf.base - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

static bool has_access(const struct object *object, const void *address, ElfW(Word) flag)
{
    const ElfW(Phdr) *segment = segment_at(object, PT_LOAD, (uintptr_t)address);
    return segment && segment->p_flags & flag;
}

static bool holds_symbol(const ElfW(Rela) * relocation)
{
    unsigned type = ELF64_R_TYPE(relocation->r_info);
    return (type == RELOC_JUMP_SLOT || type == RELOC_GLOB_DAT || type == RELOC_ABS64) &&
           !relocation->r_addend;
}

/* Skips data, since a library that calls dlsym may give its variables the functions' names. Also
 * skips the executable's canonical PLT address, which function pointer comparisons rely on. */
static bool can_patch(const ElfW(Rela) * relocation, const struct got_entry *entry,
                      const struct object *target)
{
    bool is_call = ELF64_R_TYPE(relocation->r_info) == RELOC_JUMP_SLOT;
    return has_access(target, *entry->slot, PF_X) &&
           (is_call || (!entry->unresolved && target->position > 0));
}

bool got_visit(const struct object *object, bool (*wanted)(const char *name),
               void (*visit)(const struct object *object, const struct got_entry *got_entry))
{
    struct elf_relocations tables[2];
    elf_relocations(object->elf, tables);
    bool has_copy = object_exports_static_copy(object);
    for (const struct elf_relocations *table = tables; table < tables + 2; table++)
        for (const ElfW(Rela) *rela = table->first; rela < table->end; rela++) {
            const ElfW(Sym) *symbol = &table->symbols[ELF64_R_SYM(rela->r_info)];
            struct got_entry entry = {.name = table->strings + symbol->st_name,
                                      .slot = (void **)(object->elf.base + rela->r_offset),
                                      .own = symbol->st_shndx != SHN_UNDEF};
            if (!holds_symbol(rela) || (entry.own && !has_copy) || !wanted(entry.name) ||
                (entry.own && !is_of_exported_copy(object, entry.name)) ||
                !has_access(object, entry.slot, PF_W))
                continue;
            struct object target;
            if (!object_at(*entry.slot, &target)) {
                if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
                    return false;
                continue;
            }
            /* Until its first call, a lazy entry points into the object's own PLT. */
            bool is_definition =
                entry.own && (uintptr_t)*entry.slot == object->elf.base + symbol->st_value;
            entry.unresolved = target.start == object->start && !is_definition;
            if (can_patch(rela, &entry, &target))
                visit(object, &entry);
        }
    return true;
}

/* Another tool that patches the GOT may have made a RELRO page writable, and rely on it staying so.
 * To find out, ask futex to add 0 to the word: it fails where a store would fault. */
static bool is_read_only(void *address)
{
    int add_nothing = FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0);
    return syscall(SYS_futex, address, FUTEX_WAKE_OP_PRIVATE, 0, 0, address, add_nothing) < 0;
}

void got_patch(const struct object *object, const struct got_entry *got_entry, void *function)
{
    /* The loader protects only the whole pages of a RELRO segment. */
    uintptr_t page_size = (uintptr_t)getpagesize(), page = (uintptr_t)got_entry->slot & -page_size;
    const ElfW(Phdr) *relro = segment_at(object, PT_GNU_RELRO, (uintptr_t)got_entry->slot);
    bool protected = relro &&
                     page + page_size <= object->elf.base + relro->p_vaddr + relro->p_memsz &&
                     is_read_only(got_entry->slot);
    if (protected && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(got_entry->slot, function, __ATOMIC_RELEASE);
    if (protected)
        mprotect((void *)page, page_size, PROT_READ);
}
