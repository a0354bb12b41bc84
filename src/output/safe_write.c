#include "output/safe_write.h"

#include "output/colour.h"
#include "output/stderr_file.h"
#include "util/clock.h"
#include "util/lock.h"
#include "util/numbers.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static struct lock stderr_lock;
static bool may_drop, stalled;

static size_t write_all(int descriptor, const char *bytes, size_t length)
{
    size_t done = 0;
    while (done < length) {
        ssize_t written = write(descriptor, bytes + done, length - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            break;
    }
    return done;
}

size_t safe_write(int descriptor, const char *bytes, size_t length)
{
    sigset_t fatal, before, pending;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    /* If the program blocks one of these itself, a pending one is the program's and must stay. */
    sigemptyset(&pending);
    if (sigismember(&before, SIGPIPE) || sigismember(&before, SIGXFSZ))
        sigpending(&pending);
    size_t done = write_all(descriptor, bytes, length);
    int error = errno, raised = error == EPIPE ? SIGPIPE : SIGXFSZ;
    if (done < length && (error == EPIPE || error == EFBIG) && !sigismember(&pending, raised)) {
        sigemptyset(&fatal);
        sigaddset(&fatal, raised);
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return done;
}

size_t whole_lines(const char *bytes, size_t length, size_t limit)
{
    if (length <= limit)
        return length;
    const char *end = memrchr(bytes, '\n', limit);
    if (!end)
        end = memchr(bytes + limit, '\n', length - limit);
    return end ? (size_t)(end - bytes) + 1 : length;
}

/* Waits up to a second for a slow reader. After one timeout, it never waits again. */
static bool stderr_has_room(void)
{
    struct pollfd room = {.fd = STDERR_FILENO, .events = POLLOUT};
    int64_t deadline = time_running() + (stalled ? 0 : SECOND);
    int found;
    do
        found = poll(&room, 1, (int)most((deadline - time_running()) / MILLISECOND, 0));
    while (found < 0 && errno == EINTR);
    bool ready = found > 0;
    stalled |= !ready;
    return ready;
}

static void write_lines(const struct text *lines)
{
    /* A write to a pipe is atomic only up to PIPE_BUF, so split longer text between lines. */
    lock_take(&stderr_lock);
    for (size_t at = 0, length; at < lines->length; at += length) {
        length = whole_lines(lines->data + at, lines->length - at, PIPE_BUF);
        if (!stderr_is_open() || (may_drop && !stderr_has_room()) ||
            safe_write(STDERR_FILENO, lines->data + at, length) < length)
            break;
    }
    lock_release(&stderr_lock);
}

void stderr_write(const struct text *lines)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    TEXT(painted, 256);
    if (lines->length && stderr_takes_colour())
        add_colour(&painted, lines->data);
    write_lines(painted.length && !painted.cut ? &painted : lines);
    text_free(&painted);
    pthread_setcancelstate(cancel_state, NULL);
}

void stderr_never_block(void)
{
    may_drop = true;
}
