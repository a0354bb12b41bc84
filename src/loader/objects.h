/* The program and the shared libraries that are loaded now. */
#pragma once

#include "loader/elf_symbols.h"

#include <stdbool.h>
#include <stdint.h>

struct loader_counts {
    uint64_t loads, unloads;
};

struct object {
    struct elf elf;
    const char *path; /* empty for the program itself */
    uintptr_t start, end;
    unsigned position; /* in load order */
    const ElfW(Phdr) * headers;
    ElfW(Half) header_count;
    struct loader_counts counts; /* of the whole process, so far */
};

/* Runs work that takes the loader's lock, so that no fork or longjmp can leave it locked. */
void with_loader_lock(void (*work)(void *), void *argument);
/* Visits objects in load order until `visit` returns true, and says whether it did. */
bool objects_search(bool (*visit)(const struct object *object, void *context), void *context);

/* Increases with every load and unload. */
uint64_t objects_changes(void);

bool object_at(const void *address, struct object *object);
/* Like object_at, for code that is in use and so cannot be unloaded meanwhile. From glibc 2.35 on
 * it takes no lock, and leaves `position` and `counts` unset. */
bool object_of_code(const void *address, struct object *object);
bool object_is_ours(const struct object *object);
const char *object_path(const struct object *object);
/* For caches. It differs for another file that is later loaded at the same address. */
uint64_t object_key(const struct object *object);

/* This lookup and those below skip an object that another thread is still relocating. */
bool object_with_soname(const char *prefix, struct object *object);

/* Returns the first definition in any object, for an optional library such as libpython. */
void *loaded_symbol(const char *name);

/* Looks up `name` in the library that defines `function`, and then in the others. */
void *sibling_symbol(const void *function, const char *name);
