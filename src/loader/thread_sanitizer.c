#include "loader/thread_sanitizer.h"

#include "loader/got.h"
#include "loader/libc.h"
#include "util/names.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

static struct object sanitizer;
static void *libc;

/* ThreadSanitizer must still see every thread, mapping and allocation. */
static bool may_bypass(const char *name)
{
    return !matches_any("*alloc free strdup mmap* munmap pthread_* dlopen on_exit __cxa_*", name);
}

static void bind_to_libc(const struct object *ours, const struct got_entry *got_entry)
{
    uintptr_t bound = (uintptr_t)*got_entry->slot;
    if (bound < sanitizer.start || bound >= sanitizer.end)
        return;
    void *function = NEXT(dlsym)(libc, got_entry->name);
    if (function)
        got_patch(ours, got_entry, function);
    else
        dlerror();
}

static bool is_sanitized_too(void)
{
#if defined __SANITIZE_THREAD__
    return true;
#elif defined __has_feature
    return __has_feature(thread_sanitizer);
#else
    return false;
#endif
}

bool thread_sanitizer_bypass(void)
{
    struct object ours;
    void *entry = is_sanitized_too() ? NULL : loaded_symbol("__tsan_init");
    if (!entry || !object_at(entry, &sanitizer) || !object_at(_DYNAMIC, &ours))
        return false;
    if ((libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD)))
        got_visit(&ours, may_bypass, bind_to_libc);
    return true;
}
