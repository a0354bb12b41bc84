#include "real/objects.h"

#include "base/names.h"
#include "real/fork_guard.h"
#include "real/relocated.h"

#include <limits.h>
#include <pthread.h>
#include <unistd.h>

struct search {
    bool (*visit)(const struct object *object, void *context);
    void *context;
    unsigned position;
};

static int visit_headers(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    struct object object = {.elf.base = info->dlpi_addr,
                            .path = info->dlpi_name,
                            .start = UINTPTR_MAX,
                            .position = search->position++,
                            .headers = info->dlpi_phdr,
                            .header_count = info->dlpi_phnum,
                            .counts = {info->dlpi_adds, info->dlpi_subs}};
    for (unsigned i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC)
            object.elf.dynamic = (const void *)start;
        if (segment->p_type == PT_LOAD) {
            object.start = start < object.start ? start : object.start;
            object.end = end > object.end ? end : object.end;
        }
    }
    return search->visit(&object, search->context);
}

bool objects_search(bool (*visit)(const struct object *object, void *context), void *context)
{
    fork_guard_enter();
    bool found = dl_iterate_phdr(visit_headers, &(struct search){visit, context, 0});
    fork_guard_leave();
    return found;
}

static bool read_changes(const struct object *object, void *changes)
{
    *(uint64_t *)changes = object->counts.loads + object->counts.unloads;
    return true;
}

uint64_t objects_changes(void)
{
    uint64_t changes = 0;
    objects_search(read_changes, &changes);
    return changes;
}

struct wanted {
    const void *key;
    void *found;
};

static bool holds_address(const struct object *object, void *context)
{
    struct wanted *wanted = context;
    if ((uintptr_t)wanted->key < object->start || (uintptr_t)wanted->key >= object->end)
        return false;
    *(struct object *)wanted->found = *object;
    return true;
}

bool object_at(const void *address, struct object *object)
{
    return objects_search(holds_address, &(struct wanted){address, object});
}

static bool has_soname(const struct object *object, void *context)
{
    struct wanted *wanted = context;
    if (!starts_with(elf_soname(object->elf), wanted->key) || !object_is_relocated(object))
        return false;
    *(struct object *)wanted->found = *object;
    return true;
}

bool object_with_soname(const char *prefix, struct object *object)
{
    return objects_search(has_soname, &(struct wanted){prefix, object});
}

bool object_is_ours(const struct object *object)
{
    return object->elf.dynamic == _DYNAMIC;
}

static char program_path[PATH_MAX] = "/proc/self/exe";

static void find_program_path(void)
{
    char target[PATH_MAX] = "";
    if (readlink(program_path, target, sizeof target - 1) > 0)
        copy_text(program_path, sizeof program_path, target);
}

const char *object_path(const struct object *object)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (*object->path)
        return object->path;
    pthread_once(&once, find_program_path);
    return program_path;
}

static bool defines_symbol(const struct object *object, void *context)
{
    struct wanted *wanted = context;
    void *symbol = object_is_ours(object) ? NULL : elf_symbol(object->elf, wanted->key, NULL);
    wanted->found = symbol && object_is_relocated(object) ? symbol : NULL;
    return wanted->found;
}

void *loaded_symbol(const char *name)
{
    struct wanted wanted = {name, NULL};
    objects_search(defines_symbol, &wanted);
    return wanted.found;
}

void *sibling_symbol(const void *function, const char *name)
{
    struct object object;
    void *symbol = object_at(function, &object) ? elf_symbol(object.elf, name, NULL) : NULL;
    /* `function` may be another interposer's, which defines only a few. */
    return symbol ? symbol : loaded_symbol(name);
}
