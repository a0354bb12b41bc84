#include "loader/got.h"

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

bool got_visit(const struct object *object, bool (*wanted)(const char *name),
               void (*visit)(const struct object *object, const struct got_entry *got_entry))
{
    struct elf_relocations tables[2];
    elf_relocations(object->elf, tables);
    for (const struct elf_relocations *table = tables; table < tables + 2; table++)
        for (const ElfW(Rela) *entry = table->first; entry < table->end; entry++) {
            unsigned type = ELF64_R_TYPE(entry->r_info);
            const ElfW(Sym) *symbol = &table->symbols[ELF64_R_SYM(entry->r_info)];
            const char *name = table->strings + symbol->st_name;
            void **slot = (void **)(object->elf.base + entry->r_offset);
            bool is_call = type == RELOC_JUMP_SLOT;
            if ((!is_call && type != RELOC_GLOB_DAT && type != RELOC_ABS64) || entry->r_addend ||
                symbol->st_shndx != SHN_UNDEF || !wanted(name) || !has_access(object, slot, PF_W))
                continue;
            struct object target;
            if (!object_at(*slot, &target)) {
                if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
                    return false;
                continue;
            }
            /* A run-time loader has variables with functions' names. And an address in the program
             * itself is the one that the program compares with. */
            bool inside = target.start == object->start;
            if (has_access(&target, *slot, PF_X) && (is_call || (!inside && target.position > 0)))
                visit(object, &(struct got_entry){name, slot, inside});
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
