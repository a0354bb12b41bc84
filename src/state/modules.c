#include "state/modules.h"

#include "devcode/loaded_code.h"
#include "loader/objects.h"
#include "util/names.h"
#include "util/numbers.h"
#include "util/registry.h"
#include "util/safe_read.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Code inside a loaded object is read only when needed. Any other may be gone by then. */
struct load {
    const void *image;
    struct targets targets;
    char file[128];
};

struct lookup {
    const void *parent;
    char *symbol;
    bool is_kernel;
};

enum { SYMBOL_BUDGET = 4 << 20 };

_Atomic uint64_t modules_load_count;
static _Atomic uint64_t pairs_seen[1024];
static struct registry loads = REGISTRY(struct load, 4096);
static struct registry lookups = REGISTRY(struct lookup, 131072);

static bool read_file(const void *descriptor, uint64_t offset, void *to, size_t size)
{
    return pread(*(const int *)descriptor, to, size, (off_t)offset) == (ssize_t)size;
}

static struct load describe_load(const struct call *call)
{
    struct load load = {0};
    struct object object;
    const void *image = call_pointer(call, "image code fatCubin");
    char path[PATH_MAX];
    if (image && object_at(image, &object)) {
        load.image = image;
    } else if (image) {
        device_code_targets(image, &load.targets);
    } else if (safe_read_string(path, sizeof path, call_pointer(call, "fname fileName"))) {
        copy_text(load.file, sizeof load.file,
                  strlen(path) < sizeof load.file ? path : file_name(path));
        int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (descriptor >= 0) {
            image_targets(read_file, &descriptor, &load.targets);
            close(descriptor);
        }
    }
    return load;
}

/* Loads and lookups both return a handle through their first argument. */
static void *handle_made(const struct call *call)
{
    return *(void **)argument_pointer(call, parameters_begin(call->function));
}

void modules_note_load(const struct call *call)
{
    struct load load = describe_load(call);
    modules_load_count++;
    registry_put(&loads, handle_made(call), &load);
    struct lookup stale;
    if (registry_get(&lookups, handle_made(call), &stale))
        registry_put(&lookups, handle_made(call), &(struct lookup){0});
}

/* One copy of each name, however often its module is loaded again, up to a budget. */
static char *keep_symbol(const char *name)
{
    static struct registry symbols = REGISTRY(char *, 32768);
    static atomic_size_t bytes_kept;
    const void *key = (const void *)(uintptr_t)(hash_text(0, name) | 1);
    char *symbol = NULL;
    if (registry_get(&symbols, key, &symbol))
        return symbol;
    if (atomic_fetch_add(&bytes_kept, strlen(name)) < SYMBOL_BUDGET && (symbol = strdup(name)))
        registry_put(&symbols, key, &symbol);
    return symbol;
}

bool modules_lookup_is_repeat(const struct call *call)
{
    const void *parent = argument_pointer(call, parameters_begin(call->function) + 1);
    uint64_t pair =
        hash_mix(hash_mix(modules_load_count, (uintptr_t)handle_made(call)), (uintptr_t)parent);
    _Atomic uint64_t *seen = &pairs_seen[pair % COUNT(pairs_seen)];
    if (*seen == pair)
        return true;
    *seen = pair;
    return false;
}

void modules_note_lookup(const struct call *call)
{
    struct lookup lookup;
    lookup.parent = call_pointer(call, "hmod library kernel");
    const char *name = call_pointer(call, "name");
    lookup.is_kernel = !equal(call_name(call), "cuLibraryGetModule");
    lookup.symbol = name ? keep_symbol(name) : NULL;
    registry_put(&lookups, handle_made(call), &lookup);
}

/* A function comes from a kernel or a module, and either of those from a library. */
enum { LONGEST_DESCENT = 3 };

static bool load_of(const void *handle, struct load *load)
{
    struct lookup lookup;
    for (int step = 0; step < LONGEST_DESCENT; step++)
        if (registry_get(&lookups, handle, &lookup) && lookup.parent)
            handle = lookup.parent;
    return registry_get(&loads, handle, load);
}

bool module_of(const struct call *call, struct module *module)
{
    struct load load;
    if (call->role == ROLE_MODULE_LOAD)
        load = describe_load(call);
    else if (!load_of(call_pointer(call, "hmod library kernel function hfunc f"), &load))
        return false;
    struct object object;
    bool in_object = load.image && object_at(load.image, &object);
    if (in_object)
        device_code_targets(load.image, &load.targets);
    copy_text(module->path, sizeof module->path, in_object ? object_path(&object) : load.file);
    module->image = in_object ? load.image : NULL;
    module->targets = load.targets;
    return true;
}

bool modules_have_kernel(const void *handle)
{
    struct lookup lookup;
    return registry_get(&lookups, handle, &lookup) && lookup.is_kernel;
}

const char *modules_kernel_symbol(const void *kernel)
{
    struct lookup lookup = {.parent = kernel};
    for (int step = 0; step < LONGEST_DESCENT && !lookup.symbol; step++)
        if (!registry_get(&lookups, lookup.parent, &lookup))
            break;
    return lookup.symbol;
}
