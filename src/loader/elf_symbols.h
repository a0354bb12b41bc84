/* Looks into a loaded object without the dynamic loader, whose calls would clear the program's
 * dlerror and take its lock. Calls nothing in libc, so it also works before libc is ready. */
#pragma once

#include <link.h>
#include <stdbool.h>

struct elf {
    ElfW(Addr) base;
    const ElfW(Dyn) * dynamic;
};

/* The function or variable that the object defines under this name. Where the object has
 * versions, a NULL version means the default one. A symbol without one matches any. */
void *elf_symbol(struct elf elf, const char *name, const char *version);

enum relocation {
#ifdef __aarch64__
    CALL_SLOT = R_AARCH64_JUMP_SLOT,
    ADDRESS_SLOT = R_AARCH64_GLOB_DAT,
    ADDRESS_IN_DATA = R_AARCH64_ABS64,
#else
    CALL_SLOT = R_X86_64_JUMP_SLOT,
    ADDRESS_SLOT = R_X86_64_GLOB_DAT,
    ADDRESS_IN_DATA = R_X86_64_64,
#endif
};

struct elf_relocations {
    const ElfW(Rela) * first, *end;
    const ElfW(Sym) * symbols;
    const char *strings;
};

/* The PLT's, and the others that name a symbol. */
void elf_relocations(struct elf elf, struct elf_relocations tables[2]);

bool elf_needs(struct elf elf, const char *soname);

/* Empty where it has none. */
const char *elf_soname(struct elf elf);
