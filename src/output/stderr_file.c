#include "output/stderr_file.h"

#include "util/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CLOSED };

static _Atomic uint64_t inherited, redirected;
static atomic_int process;

static uint64_t file_at(int descriptor)
{
    struct stat file;
    int saved_errno = errno;
    bool open = fstat(descriptor, &file) == 0;
    errno = saved_errno;
    return open ? hash_mix(hash_mix(0, file.st_dev), file.st_ino) | 1 : CLOSED;
}

static void note_process(void)
{
    process = getpid();
}

void stderr_note_inherited(void)
{
    inherited = file_at(STDERR_FILENO);
    note_process();
    pthread_atfork(NULL, NULL, note_process);
}

/* A vfork child shares its parent's memory but not its descriptors, so ignore its redirections. */
void stderr_note_redirected(void)
{
    if (process == getpid())
        redirected = file_at(STDERR_FILENO);
}

/* Recognizes a redirection that no hook saw. A program seldom opens its data files this way. */
static bool looks_like_a_log(void)
{
    struct stat file;
    int mode = fcntl(STDERR_FILENO, F_GETFL);
    if (fcntl(STDERR_FILENO, F_GETFD) != 0 || fstat(STDERR_FILENO, &file) != 0)
        return false;
    return (mode & O_ACCMODE) == O_WRONLY && (mode & O_APPEND || S_ISFIFO(file.st_mode));
}

bool stderr_is_open(void)
{
    uint64_t file = file_at(STDERR_FILENO);
    return file != CLOSED &&
           (!process || file == inherited || file == redirected || file == file_at(STDOUT_FILENO) ||
            isatty(STDERR_FILENO) || looks_like_a_log());
}
