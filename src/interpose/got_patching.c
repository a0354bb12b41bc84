#include "interpose/got_patching.h"

#include "api/library.h"
#include "interpose/entry_patching.h"
#include "interpose/stubs.h"
#include "loader/got.h"
#include "loader/libc.h"
#include "loader/resolve.h"
#include "loader/static_copy.h"
#include "state/asserts.h"
#include "state/error_state.h"
#include "util/names.h"

#include <dlfcn.h>
#include <errno.h>

static atomic_bool started;
static _Atomic uint64_t seen_changes;
/* Objects before this position are done, for as long as none is unloaded. */
static unsigned first_new;
static uint64_t first_new_unloads;

/* What became of the entries for the static copy in the object that is being patched. */
static struct {
    bool any_seen, any_missed;
} own_entries;

static bool is_wrapped(const char *name)
{
    return (name[0] == 'c' || name[0] == '_') && (name[1] == 'u' || name[1] == '_') &&
           function_find(name);
}

static void patch_entry(const struct object *object, const struct got_entry *got_entry)
{
    const struct function *function = function_find(got_entry->name);
    void *real =
        got_entry->unresolved ? resolve_if_kept_loaded(object, got_entry->name) : *got_entry->slot;
    void *wrapped = real ? thunk_wrap(function, real) : NULL;
    if (wrapped != real)
        got_patch(object, got_entry, wrapped);
    own_entries.any_seen |= got_entry->own && real && role_uses_gpu(function->role);
    own_entries.any_missed |= got_entry->own && !real;
}

/* What the driver learns about a fault passes through these two imports. */
static bool is_overheard(const char *name)
{
    return equal(name, "vfprintf") || equal(name, "ioctl");
}

static void patch_overheard(const struct object *object, const struct got_entry *got_entry)
{
    got_patch(object, got_entry,
              equal(got_entry->name, "ioctl") ? (void *)error_state_ioctl
                                              : (void *)asserts_vfprintf);
}

struct pass {
    struct loader_counts counts;
    unsigned objects, done;
    bool any_cuda;
};

/* Each object is searched for a static copy once, for as long as none is unloaded. */
static bool is_first_with_static_copy(const struct object *object)
{
    static unsigned searched;
    static uint64_t unloads;
    if (unloads != object->counts.unloads)
        searched = 0;
    unloads = object->counts.unloads;
    if (object->position != searched)
        return false;
    bool found = object_exports_static_copy(object);
    searched += !found;
    return found;
}

static bool count_objects(const struct object *object, void *context)
{
    struct pass *pass = context;
    const char *soname = elf_soname(object->elf);
    pass->counts = object->counts;
    pass->objects++;
    pass->any_cuda =
        pass->any_cuda || is_watched_library(soname) || is_first_with_static_copy(object);
    return false;
}

/* Runs under dl_iterate_phdr's lock, so only one thread is here and no object can unload. */
static bool patch_object(const struct object *object, void *context)
{
    struct pass *pass = context;
    if (object->counts.unloads != pass->counts.unloads || object->position >= pass->objects)
        return true;
    if (first_new_unloads != object->counts.unloads)
        first_new = 0;
    first_new_unloads = object->counts.unloads;
    if (object->position == first_new) {
        own_entries.any_seen = own_entries.any_missed = false;
        if (!got_visit(object, is_wrapped, patch_entry))
            return true;
        if (own_entries.any_seen && !own_entries.any_missed)
            static_copy_note_seen(object, NULL);
        if (starts_with(elf_soname(object->elf), "libcuda.so"))
            got_visit(object, is_overheard, patch_overheard);
        first_new++;
    }
    pass->done++;
    return false;
}

static void patch_all(void)
{
    struct pass pass = {0};
    objects_search(count_objects, &pass);
    patch_entry_points();
    if (pass.any_cuda) {
        /* An object is listed before it is relocated. dladdr waits for any dlopen to finish. */
        Dl_info unused;
        NEXT(dladdr)(&started, &unused);
        objects_search(patch_object, &pass);
    }
    /* Set last, or another thread could skip patching and call through an unpatched GOT entry. */
    if (!pass.any_cuda || pass.done == pass.objects)
        seen_changes = pass.counts.loads + pass.counts.unloads;
}

void patch_new_objects(void)
{
    static THREAD_LOCAL bool patching;
    if (!started || patching)
        return;
    int saved_errno = errno;
    patching = true;
    if (objects_changes() != seen_changes)
        patch_all();
    patching = false;
    errno = saved_errno;
}

void got_patching_start(void)
{
    /* A sanitizer may start up inside this first search, and call dlsym before it can search. */
    objects_changes();
    started = true;
    patch_new_objects();
}
