#include "output/first_file.h"

#include "output/guarded_open.h"
#include "output/log_file.h"
#include "output/paragraph.h"
#include "output/safe_write.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FULL_BYTES = 4 << 20, NAME_LIMIT = PATH_MAX + 16 };

/* A pipe, a device or a link is never rotated, and nothing should be made beside /dev/stdout. */
static bool log_is_rotated(void)
{
    struct stat named;
    return lstat(log_file_name(), &named) == 0 ? S_ISREG(named.st_mode) : errno == ENOENT;
}

static int open_regular(const char *name, struct stat *opened)
{
    int file = guarded_open(name, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK);
    if (file < 0 || (fstat(file, opened) == 0 && S_ISREG(opened->st_mode)))
        return file;
    close(file);
    errno = EEXIST;
    return -1;
}

/* Rotates a full FILE.first, which takes many processes. FILE.first.1 keeps the oldest findings,
 * and each later rotation replaces FILE.first.2. Returns false if the rename fails. */
static bool rotate(const char *name, int file, const struct stat *opened)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    struct stat named;
    bool locked_by_other =
        fcntl(file, F_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
    if (locked_by_other || stat(name, &named) != 0 || named.st_ino != opened->st_ino)
        return true;
    char rotated[NAME_LIMIT];
    snprintf(rotated, sizeof rotated, "%s.first.1", log_file_name());
    if (lstat(rotated, &named) == 0)
        snprintf(rotated, sizeof rotated, "%s.first.2", log_file_name());
    return rename(name, rotated) == 0;
}

static bool append(const char *name, const struct text *record)
{
    struct stat opened;
    int file = open_regular(name, &opened);
    if (file < 0)
        return false;
    bool written = (opened.st_size < FULL_BYTES || rotate(name, file, &opened)) &&
                   safe_write(file, record->data, record->length) == record->length;
    int error = errno;
    close(file);
    errno = error;
    return written;
}

bool first_file_append(const struct text *record)
{
    static bool complained;
    char name[NAME_LIMIT];
    if (!log_is_rotated())
        return false;
    snprintf(name, sizeof name, "%s.first", log_file_name());
    if (append(name, record))
        return true;
    /* The log has its own warning for a missing folder. */
    if (!complained && errno != ENOENT) {
        complained = true;
        warn_user("cannot keep the first findings in %s: %s", name, file_problem(errno));
    }
    return false;
}
