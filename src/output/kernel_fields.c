#include "output/kernel_fields.h"

#include "output/json.h"
#include "state/kernel.h"
#include "state/modules.h"
#include "util/numbers.h"
#include "util/pages.h"
#include "util/registry.h"

#include <stdlib.h>

enum { SETS = 512, WAYS = 2, SYMBOL_BUDGET = 3 << 20, NAME_BUDGET = 4 << 20 };

/* A handle can stand for another kernel after any load. */
struct known_kernels {
    struct known {
        const void *handle;
        uint64_t loads;
        const struct kernel_fields *fields;
    } sets[SETS][WAYS];
};

static const struct kernel_fields nameless = {0};

static struct known *set_of(const struct thread *thread, const void *handle)
{
    return thread->known_kernels->sets[hash_mix(0, (uintptr_t)handle) % SETS];
}

const struct kernel_fields *kernel_fields_known(const struct thread *thread, const void *handle)
{
    uint64_t loads = modules_load_count;
    for (int way = 0; thread->known_kernels && way < WAYS; way++) {
        const struct known *known = set_of(thread, handle) + way;
        if (known->handle == handle && known->loads == loads)
            return known->fields;
    }
    return NULL;
}

static const struct kernel_fields *make_fields(const char *symbol)
{
    static atomic_size_t bytes_kept;
    struct kernel kernel;
    TEXT(json, 8192);
    kernel_set_name(&kernel, symbol);
    text_add(&json, ",\"kernel\":{");
    json_string(&json, "name", kernel.name);
    size_t name_length = json.length;
    if (bytes_kept < SYMBOL_BUDGET)
        json_string(&json, "symbol", kernel.symbol);
    json_close(&json, '}');
    struct kernel_fields *fields =
        bytes_kept < NAME_BUDGET && !json.cut ? malloc(sizeof *fields + json.length) : NULL;
    if (fields) {
        *fields = (struct kernel_fields){name_length, json.length};
        memcpy(fields->json, json.data, json.length);
        bytes_kept += sizeof *fields + json.length;
    }
    text_free(&json);
    return fields ? fields : &nameless;
}

static const struct kernel_fields *fields_of_symbol(const char *symbol)
{
    static struct registry by_symbol = REGISTRY(const struct kernel_fields *, 32768);
    const struct kernel_fields *fields = &nameless;
    const void *key = symbol ? (const void *)(uintptr_t)(hash_text(0, symbol) | 1) : NULL;
    if (key && !registry_get(&by_symbol, key, &fields)) {
        fields = make_fields(symbol);
        registry_put(&by_symbol, key, &fields);
    }
    return fields;
}

const struct kernel_fields *kernel_fields_learn(struct thread *thread, const struct call *launch,
                                                const void *handle, bool accepted)
{
    void *kernel = thread_launched_kernel(thread, launch);
    char room[KERNEL_SYMBOL_BYTES];
    const char *symbol =
        accepted ? kernel_symbol(kernel, room) : modules_kernel_symbol(kernel, room);
    if (!accepted && !symbol)
        return NULL;
    struct known known = {handle, modules_load_count, fields_of_symbol(symbol)};
    if (thread->known_kernels ||
        (thread->known_kernels = pages_get(sizeof *thread->known_kernels))) {
        struct known *set = set_of(thread, known.handle);
        memmove(set + 1, set, (WAYS - 1) * sizeof *set);
        *set = known;
    }
    return known.fields;
}
