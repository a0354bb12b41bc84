#include "output/guarded_open.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40, PRIVATE = 0600, AS_FOLDER = O_PATH | O_DIRECTORY | O_CLOEXEC };

/* Private errno values, higher than the kernel's. */
enum { LINK_IN_SHARED_FOLDER = 5000, OTHER_USERS_LINK, OTHER_USERS_FILE };

/* Resolves a path one component at a time with openat, so nobody can swap one after its check. */
struct walk {
    int folder; /* AT_FDCWD for the root, whose names are then given with their slash */
    int links;
    struct stat folder_stat;
    bool under_shared;
    char *rest, storage[2 * PATH_MAX];
};

const char *file_problem(int error)
{
    return error == LINK_IN_SHARED_FOLDER ? "it is a link in a shared folder"
           : error == OTHER_USERS_LINK    ? "it is behind another user's link in a shared folder"
           : error == OTHER_USERS_FILE    ? "it is another user's, in a shared folder"
                                          : strerror(error);
}

static int refuse(int error)
{
    errno = error;
    return -1;
}

static bool is_trusted(uid_t owner)
{
    return owner == 0 || owner == geteuid();
}

static bool in_shared_folder(const struct walk *walk)
{
    return walk->folder_stat.st_mode & S_IWOTH;
}

/* A sticky folder, such as /tmp. Elsewhere ownership proves little: NFS may map the user's own file
 * to nobody, and a container's volume often holds a link that the user made. */
static bool in_sticky_folder(const struct walk *walk)
{
    return in_shared_folder(walk) && walk->folder_stat.st_mode & S_ISVTX;
}

static int enter(struct walk *walk, const char *name, int flags)
{
    int next = openat(walk->folder, name, AS_FOLDER | flags);
    if (next < 0)
        return -1;
    if (walk->folder >= 0)
        close(walk->folder);
    walk->folder = next;
    if (fstat(next, &walk->folder_stat) != 0)
        return -1;
    walk->under_shared |= in_shared_folder(walk);
    return 0;
}

/* Does not open "/", which qemu-user would redirect to its own library prefix. */
static int enter_root(struct walk *walk)
{
    if (walk->folder >= 0)
        close(walk->folder);
    walk->folder = AT_FDCWD;
    int status = stat("/", &walk->folder_stat);
    walk->under_shared = in_shared_folder(walk);
    return status;
}

/* Prepends `path` to the unresolved part, which is kept at the end of `storage`. */
static int push_path(struct walk *walk, const char *path, size_t length)
{
    if (length >= PATH_MAX || length >= (size_t)(walk->rest - walk->storage))
        return refuse(ENAMETOOLONG);
    walk->rest -= length;
    memcpy(walk->rest, path, length);
    return *path == '/' ? enter_root(walk) : 0;
}

static int follow_link(struct walk *walk, const char *name)
{
    char target[PATH_MAX];
    if (++walk->links > MOST_LINKS)
        return refuse(ELOOP);
    ssize_t length = readlinkat(walk->folder, name, target, sizeof target);
    return length <= 0 ? -1 : push_path(walk, target, (size_t)length);
}

/* A magic link such as /proc/self/fd/1 may have no path, so the kernel must follow it. */
static bool is_in_procfs(const struct walk *walk)
{
    struct statfs system;
    return fstatfs(walk->folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static bool belongs_to_other_user(const struct walk *walk, const struct stat *file)
{
    return in_sticky_folder(walk) && !is_trusted(file->st_uid) &&
           file->st_uid != walk->folder_stat.st_uid;
}

static int open_file(const struct walk *walk, const char *name, int flags)
{
    if (!in_shared_folder(walk))
        return openat(walk->folder, name, flags, PRIVATE);
    /* A file that O_EXCL creates is safe, even if the file system gives it another owner. */
    int file = flags & O_CREAT ? openat(walk->folder, name, flags | O_EXCL, PRIVATE) : -1;
    if (file >= 0 || flags & O_EXCL)
        return file;
    struct stat found;
    if ((file = openat(walk->folder, name, flags, PRIVATE)) < 0 || fstat(file, &found) != 0)
        return file;
    bool other_users = belongs_to_other_user(walk, &found);
    if (!other_users && found.st_nlink <= 1)
        return file;
    close(file);
    return refuse(other_users ? OTHER_USERS_FILE : LINK_IN_SHARED_FOLDER);
}

/* Returns the errno value for a symlink that must not be followed, or else 0. */
static int check_link(const struct walk *walk, const struct stat *link, bool last)
{
    if (last && in_shared_folder(walk) && (in_sticky_folder(walk) || link->st_nlink > 1))
        return LINK_IN_SHARED_FOLDER;
    return walk->under_shared && !is_trusted(link->st_uid) ? OTHER_USERS_LINK : 0;
}

static int walk_to_file(struct walk *walk, int flags)
{
    for (int status = 0; status == 0;) {
        char rooted[NAME_MAX + 2] = "/.", *name = rooted + (walk->folder != AT_FDCWD);
        walk->rest += strspn(walk->rest, "/");
        size_t length = strcspn(walk->rest, "/");
        if (length > NAME_MAX)
            return refuse(ENAMETOOLONG);
        memcpy(rooted + 1, walk->rest, length);
        walk->rest += length;
        bool last = !*walk->rest;
        struct stat entry;
        bool is_link = !(last && flags & O_EXCL) &&
                       fstatat(walk->folder, name, &entry, AT_SYMLINK_NOFOLLOW) == 0 &&
                       S_ISLNK(entry.st_mode);
        int error = is_link ? check_link(walk, &entry, last) : 0;
        if (error)
            return refuse(error);
        int following = is_link ? 0 : O_NOFOLLOW;
        if (is_link && !is_in_procfs(walk))
            status = follow_link(walk, name);
        else if (last)
            return open_file(walk, name, flags | following);
        else
            status = enter(walk, name, following);
    }
    return -1;
}

int guarded_open(const char *path, int flags)
{
    struct walk walk = {.folder = AT_FDCWD};
    walk.rest = walk.storage + sizeof walk.storage - 1;
    bool begun =
        (*path == '/' || enter(&walk, ".", 0) == 0) && push_path(&walk, path, strlen(path)) == 0;
    int file = begun ? walk_to_file(&walk, flags | O_CLOEXEC | O_NOCTTY) : -1, error = errno;
    if (walk.folder >= 0)
        close(walk.folder);
    errno = error;
    return file;
}
