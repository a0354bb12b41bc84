#include "preload/adopt.h"

#include "base/names.h"
#include "preload/routes.h"
#include "real/imports.h"
#include "real/libc.h"
#include "real/resolve.h"
#include "state/asserts.h"

#include <dlfcn.h>
#include <errno.h>

static atomic_bool started;
static _Atomic uint64_t seen_changes;
/* Objects before this position are done, for as long as none is unloaded. */
static unsigned first_new;
static uint64_t first_new_unloads;

static bool is_wrapped(const char *name)
{
    return (name[0] == 'c' || name[0] == '_') && (name[1] == 'u' || name[1] == '_') &&
           function_find(name);
}

static void adopt_import(const struct object *object, const struct import *import)
{
    const struct function *function = function_find(import->name);
    void *real = import->unresolved ? resolve_if_kept_loaded(object, import->name) : *import->slot;
    void *wrapped = real ? route_wrap(function, real) : NULL;
    if (wrapped != real)
        import_redirect(object, import, wrapped);
}

static bool is_vfprintf(const char *name)
{
    return equal(name, "vfprintf");
}

static void overhear_import(const struct object *object, const struct import *import)
{
    import_redirect(object, import, (void *)asserts_overhear);
}

struct pass {
    struct loader_counts counts;
    unsigned objects, done;
    bool any_cuda;
};

static bool survey(const struct object *object, void *context)
{
    struct pass *pass = context;
    const char *soname = elf_soname(object->elf);
    pass->counts = object->counts;
    pass->objects++;
    pass->any_cuda |= starts_with(soname, "libcuda") || starts_with(soname, "libcublas");
    return false;
}

/* The loader's list is locked meanwhile, so one thread at a time is here, and nothing unloads. */
static bool adopt_object(const struct object *object, void *context)
{
    struct pass *pass = context;
    if (object->counts.unloads != pass->counts.unloads || object->position >= pass->objects)
        return true;
    if (first_new_unloads != object->counts.unloads)
        first_new = 0;
    first_new_unloads = object->counts.unloads;
    if (object->position == first_new) {
        if (!imports_visit(object, is_wrapped, adopt_import))
            return true;
        if (starts_with(elf_soname(object->elf), "libcuda.so"))
            imports_visit(object, is_vfprintf, overhear_import);
        first_new++;
    }
    pass->done++;
    return false;
}

static void adopt(void)
{
    struct pass pass = {0};
    objects_search(survey, &pass);
    if (pass.any_cuda) {
        /* An object is listed before it is relocated. dladdr waits for another thread's dlopen. */
        Dl_info unused;
        NEXT(dladdr)(&started, &unused);
        objects_search(adopt_object, &pass);
    }
    /* Only now, or another thread would go on to call through a slot that is not redirected. */
    if (!pass.any_cuda || pass.done == pass.objects)
        seen_changes = pass.counts.loads + pass.counts.unloads;
}

void adopt_new_objects(void)
{
    static THREAD_LOCAL bool adopting;
    if (!started || adopting)
        return;
    int saved_errno = errno;
    adopting = true;
    if (objects_changes() != seen_changes)
        adopt();
    adopting = false;
    errno = saved_errno;
}

void adopt_start(void)
{
    /* A sanitizer may start up inside this first search, and call dlsym before it can search. */
    objects_changes();
    started = true;
    adopt_new_objects();
}
