#include "loader/libc.h"

#include "loader/elf_symbols.h"

#include <stdbool.h>
#include <stddef.h>

/* Walks the loader's list by hand: a sanitizer calls dlsym before its dl_iterate_phdr works. The
 * walk ends at libc, among objects that are never unloaded, so it needs no lock. */
void *next_definition(_Atomic(void *) *cache, const char *name)
{
    void *found = *cache;
    bool past_us = false;
    for (const struct link_map *map = _r_debug.r_map; map && !found; map = map->l_next) {
        if (past_us)
            found = elf_symbol((struct elf){map->l_addr, map->l_ld}, name, NULL);
        past_us |= map->l_ld == _DYNAMIC;
    }
    /* If cuwhy was loaded by dlopen, libc comes before it in the list. */
    for (const struct link_map *map = _r_debug.r_map; map && !found; map = map->l_next)
        if (map->l_ld != _DYNAMIC)
            found = elf_symbol((struct elf){map->l_addr, map->l_ld}, name, NULL);
    *cache = found;
    return found;
}
