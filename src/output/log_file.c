#include "output/log_file.h"

#include "output/guarded_open.h"
#include "output/paragraph.h"
#include "output/safe_write.h"
#include "util/log_path.h"
#include "util/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

/* The log uses a high descriptor, so that the program's files get the same numbers as without
 * it. */
enum { HIGH_DESCRIPTOR = 700, ROOM_FOR_FAILURES = 16 << 20, AGED_NAME_LIMIT = PATH_MAX + 16 };

struct log_settings log_settings = {.keep = 3};

static char path[PATH_MAX + 1];
static int descriptor = -1;
static struct stat opened;
static bool within_line, needs_newline;

const char *log_file_name(void)
{
    if (!*path)
        log_path_into(log_settings.pattern, path, sizeof path);
    return path;
}

static bool is_ours(const struct stat *file)
{
    return file->st_dev == opened.st_dev && file->st_ino == opened.st_ino;
}

/* The program may have closed our descriptor, and opened something else under its number. */
static bool is_open(void)
{
    struct stat now;
    if (descriptor >= 0 && fstat(descriptor, &now) == 0 && is_ours(&now))
        opened = now;
    else
        descriptor = -1;
    return descriptor >= 0;
}

/* A process that is killed or calls exec during a write leaves the file ending inside a line. */
static bool ends_within_line(void)
{
    int reader =
        S_ISREG(opened.st_mode) && opened.st_size ? guarded_open(path, O_RDONLY | O_NONBLOCK) : -1;
    if (reader < 0)
        return false;
    char tail[2];
    struct stat file;
    /* SEEK_DATA waits for an append in progress, and pread then returns a second byte. */
    lseek(reader, 0, SEEK_DATA);
    bool within = fstat(reader, &file) == 0 && is_ours(&file) &&
                  pread(reader, tail, sizeof tail, opened.st_size - 1) == 1 && *tail != '\n';
    close(reader);
    return within;
}

static bool reopen(void)
{
    int low = guarded_open(log_file_name(), O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK);
    if (low < 0)
        return false;
    int high = -1;
    for (int from = HIGH_DESCRIPTOR; high < 0 && from > STDERR_FILENO; from = from * 3 / 4)
        high = fcntl(low, F_DUPFD_CLOEXEC, from);
    close(low);
    if (high < 0)
        return false;
    if (descriptor >= 0)
        close(descriptor);
    descriptor = high;
    if (fstat(descriptor, &opened) != 0)
        return false;
    if (S_ISREG(opened.st_mode))
        needs_newline = ends_within_line();
    return true;
}

/* Reopens a log that was renamed or deleted. If that fails, keeps the old file if it has a name. */
static bool open_current(void)
{
    struct stat named;
    if (!is_open())
        return reopen();
    if (S_ISREG(opened.st_mode) && !(stat(path, &named) == 0 && is_ours(&named)))
        return reopen() || opened.st_nlink;
    return true;
}

/* Returns false only if another process holds the lock: some file systems do not support locks. */
static bool set_lock(short type)
{
    struct flock whole = {.l_type = type, .l_whence = SEEK_SET};
    return fcntl(descriptor, F_SETLK, &whole) == 0 || (errno != EAGAIN && errno != EACCES);
}

static bool path_is_open_file(void)
{
    struct stat named;
    return lstat(path, &named) == 0 && is_ours(&named);
}

/* Waits briefly for another process's rotation, and only once for a process that is stuck. */
static bool lock_for_rotation(void)
{
    enum { STEP_NS = 100000, STEPS = 1000 };
    static ino_t stuck;
    for (int step = opened.st_ino == stuck ? STEPS : 0; !set_lock(F_WRLCK); step++) {
        if (step == STEPS)
            stuck = opened.st_ino;
        if (step == STEPS || !path_is_open_file())
            return false;
        nanosleep(&(struct timespec){.tv_nsec = STEP_NS}, NULL);
    }
    return true;
}

static const char *rotated_name(int age, char name[AGED_NAME_LIMIT])
{
    snprintf(name, AGED_NAME_LIMIT, age ? "%s.%d" : "%s", path, age);
    return name;
}

static void stop_rotating(const char *reason)
{
    warn_user("the log %s is not rotated: %s", path, reason);
    log_settings.size_cap = 0;
}

static void shift_names(void)
{
    char from[AGED_NAME_LIMIT], to[AGED_NAME_LIMIT];
    int oldest = log_settings.keep > 0;
    while (oldest < log_settings.keep && access(rotated_name(oldest, to), F_OK) == 0)
        oldest++;
    for (int age = oldest; age > 0; age--)
        rename(rotated_name(age - 1, from), rotated_name(age, to));
    if (!oldest)
        unlink(path);
    if (path_is_open_file())
        stop_rotating(strerror(errno));
}

/* Never rotates a symlink, which may be /dev/stdout. Returns false if no file is open
 * afterwards. */
static bool rotate(void)
{
    struct stat named;
    if (lstat(path, &named) == 0 && S_ISLNK(named.st_mode)) {
        stop_rotating("it is a link");
        return true;
    }
    if (lock_for_rotation()) {
        if (path_is_open_file())
            shift_names();
        set_lock(F_UNLCK);
    }
    return open_current();
}

/* Truncates a partly written line. Returns false if another process has appended since. */
static bool truncate_partial_line(size_t length)
{
    int error = errno;
    off_t end = lseek(descriptor, 0, SEEK_CUR);
    bool taken =
        is_open() && opened.st_size == end && ftruncate(descriptor, end - (off_t)length) == 0;
    errno = error;
    return taken;
}

/* An O_APPEND write is atomic. If a full disk cuts a line, remove it, or else end it later. */
static size_t append_to_file(const char *lines, size_t length)
{
    int64_t cap = log_settings.size_cap;
    if (cap && opened.st_size && opened.st_size + (int64_t)whole_lines(lines, length, 0) > cap &&
        !rotate())
        return 0;
    if (cap && opened.st_size < cap)
        length = whole_lines(lines, length, (size_t)(cap - opened.st_size));
    size_t written = safe_write(descriptor, lines, length);
    const char *last = memrchr(lines, '\n', written);
    size_t whole = last ? (size_t)(last - lines) + 1 : 0;
    needs_newline = whole < written && !truncate_partial_line(written - whole);
    return whole;
}

/* A write to a pipe is atomic only up to PIPE_BUF, so a process holds a lock until its line
 * ends. */
static size_t append_to_pipe(const char *lines, size_t length)
{
    if (!within_line && !set_lock(F_WRLCK)) {
        errno = EAGAIN;
        return 0;
    }
    size_t done = 0;
    for (size_t part = 0, written = 0; written == part && done < length; done += written) {
        part = whole_lines(lines + done, length - done, PIPE_BUF);
        written = safe_write(descriptor, lines + done, part);
    }
    int error = errno;
    if (done)
        within_line = lines[done - 1] != '\n';
    if (!within_line)
        set_lock(F_UNLCK);
    errno = error;
    return done;
}

size_t log_file_append(const char *lines, size_t length)
{
    size_t done = 0;
    for (size_t part = 1; part && done < length; done += part) {
        if (!open_current() || (needs_newline && !safe_write(descriptor, "\n", 1)))
            break;
        needs_newline = false;
        part = (S_ISREG(opened.st_mode) ? append_to_file : append_to_pipe)(lines + done,
                                                                           length - done);
    }
    return done;
}

void log_file_abandon_line(void)
{
    if (within_line && is_open())
        set_lock(F_UNLCK);
    needs_newline |= within_line;
    within_line = false;
}

static bool disk_is_short(void)
{
    struct statvfs disk;
    if (descriptor < 0 || !S_ISREG(opened.st_mode) || fstatvfs(descriptor, &disk) != 0 ||
        !disk.f_blocks)
        return false;
    int64_t unit = (int64_t)disk.f_frsize;
    return product((int64_t)disk.f_bavail, unit) <
           least(ROOM_FOR_FAILURES, product((int64_t)disk.f_blocks, unit) / 2);
}

/* A deleted log frees its space only when it is closed, so reopen it and check again. */
bool log_file_is_short_of_room(void)
{
    return disk_is_short() && open_current() && disk_is_short();
}

void log_file_after_fork(void)
{
    /* The child's name for the log may differ. */
    if (is_open())
        close(descriptor);
    descriptor = -1;
    *path = '\0';
    within_line = needs_newline = false;
}
