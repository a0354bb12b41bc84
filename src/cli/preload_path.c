/* The loader splits LD_PRELOAD at spaces and colons, expands `$` in it, and knows no quoting. So a
 * library with such a path is preloaded through a symlink. Unlike LD_LIBRARY_PATH, a relative path
 * or /proc/self/fd, a symlink still works after a launcher has set its own search path, changed
 * directory or closed its descriptors.
 *
 * Whoever can replace the link can run code in the program, so every folder above it is checked. */
#include "cli/preload_path.h"

#include "util/names.h"
#include "util/numbers.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool can_be_preloaded(const char *path)
{
    return !strpbrk(path, " :$");
}

/* In a sticky folder, such as /tmp, others can add entries but not replace ours. */
static bool protects_entries(const char *folder)
{
    struct stat status;
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
           (status.st_uid == geteuid() || status.st_uid == 0) &&
           (!(status.st_mode & (S_IWGRP | S_IWOTH)) || status.st_mode & S_ISVTX);
}

/* `path` is absolute, and has no links in it. */
static bool all_protect_entries(const char *path)
{
    char folder[PATH_MAX];
    copy_text(folder, sizeof folder, path);
    for (char *slash; *folder && (slash = strrchr(folder, '/')); *slash = '\0')
        if (!protects_entries(folder))
            return false;
    return protects_entries("/");
}

/* Another user may have made it first, as a folder or as a link. */
static bool enter_own_folder(struct text *path, const char *name, mode_t mode)
{
    struct stat status;
    text_format(path, "/%s", name);
    return !path->cut && (mkdir(path->data, mode) == 0 || errno == EEXIST) &&
           lstat(path->data, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static bool leads_to(const char *link, const char *target)
{
    char found[PATH_MAX];
    ssize_t length = readlink(link, found, sizeof found);
    return length == (ssize_t)strlen(target) && memcmp(found, target, (size_t)length) == 0;
}

static bool resolve_safe_base(const char *base, char real[PATH_MAX])
{
    return base && *base == '/' && realpath(base, real) && can_be_preloaded(real) &&
           all_protect_entries(real);
}

/* A link is named by a hash of its target and never changes, so concurrent ranks cannot race. */
static bool link_under(const char *base, const char *child, const char *folder, struct text *link)
{
    char real[PATH_MAX], storage[PATH_MAX];
    if (!resolve_safe_base(base, real))
        return false;
    struct text path = FIXED_TEXT(storage);
    text_add(&path, equal(real, "/") ? "" : real);
    if ((child && !enter_own_folder(&path, child, 0700)) ||
        !enter_own_folder(&path, phrase("cuwhy-%u", geteuid()).text, 0755))
        return false;
    text_format(&path, "/%016" PRIx64, hash_text(0, folder));
    if (path.cut || (symlink(folder, storage) != 0 && !leads_to(storage, folder)))
        return false;
    text_add(link, storage);
    return true;
}

/* Prefers the home folder: it survives logout and tmp cleaners, and a cluster's nodes share it. */
bool link_for_preload(const char *folder, struct text *link)
{
    return link_under(getenv("XDG_CACHE_HOME"), NULL, folder, link) ||
           link_under(getenv("HOME"), ".cache", folder, link) ||
           link_under(getenv("XDG_RUNTIME_DIR"), NULL, folder, link) ||
           link_under(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", NULL, folder, link);
}
