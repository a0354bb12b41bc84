#include "output/sink.h"

#include "output/first_file.h"
#include "output/first_findings.h"
#include "output/guarded_open.h"
#include "output/log_file.h"
#include "output/paragraph.h"
#include "util/clock.h"
#include "util/lock.h"
#include "util/macros.h"
#include "util/pages.h"

#include <errno.h>
#include <string.h>

enum { BACKLOG_BYTES = 4 << 20, STALL_AT_EXIT = SECOND, WAIT_AT_EXIT = 2 * SECOND };
enum { TIME_TO_END = SECOND };

static struct lock lock;
static atomic_uint_fast64_t dropped[RECORD_KINDS];
static bool warned, given_up;
static int64_t closed_until;
static THREAD_LOCAL bool is_closer;

/* Each line, or its unwritten rest, is preceded by one byte that holds its record_kind. */
static char *backlog;
static size_t backlog_start;
static atomic_size_t backlog_end;

static void empty_backlog(void)
{
    backlog_end = 0;
    backlog_start = 0;
}

/* A signal handler may have jumped out in the middle of a change to the backlog. */
static void take_lock(void)
{
    if (lock_take(&lock))
        return;
    dropped[RECORD_OTHER] += backlog_end != 0;
    empty_backlog();
    log_file_abandon_line();
}

static void lock_for_write(void)
{
    take_lock();
    while (closed_until && !is_closer && time_running() < closed_until) {
        lock_release(&lock);
        nanosleep(&(struct timespec){.tv_nsec = 10L * MILLISECOND}, NULL);
        take_lock();
    }
}

static bool reader_is_slow(int error)
{
    return error == EAGAIN;
}

static void warn_once(int error)
{
    if (!warned && !reader_is_slow(error))
        warn_user("cannot write the log %s: %s", log_file_name(), file_problem(error));
    warned |= !reader_is_slow(error);
}

static size_t line_length(const char *lines, size_t length)
{
    return (size_t)((const char *)memchr(lines, '\n', length) - lines) + 1;
}

/* Returns 0 if the backlog is now empty, or else an errno value. */
static int write_backlog(void)
{
    while (backlog_start < backlog_end) {
        char *line = backlog + backlog_start + 1;
        size_t length = line_length(line, backlog_end - backlog_start - 1);
        size_t written = log_file_append(line, length);
        if (written < length) {
            backlog_start += written;
            backlog[backlog_start] = line[-1];
            return errno ? errno : EIO;
        }
        backlog_start += length + 1;
    }
    empty_backlog();
    return 0;
}

static void hold_or_drop(const char *line, size_t length, enum record_kind kind, size_t limit)
{
    size_t held = backlog_end - backlog_start;
    if (held + length + 1 > limit || !(backlog || (backlog = pages_get(BACKLOG_BYTES)))) {
        dropped[kind]++;
        if (!held)
            log_file_abandon_line();
        return;
    }
    if (backlog_end + length + 1 > BACKLOG_BYTES) {
        memmove(backlog, backlog + backlog_start, held);
        backlog_start = 0;
        backlog_end = held;
    }
    backlog[backlog_end] = (char)kind;
    memcpy(backlog + backlog_end + 1, line, length);
    backlog_end += length + 1;
}

static void write_or_hold(const struct text *lines, enum record_kind kind)
{
    int error = kind == RECORD_TRACE && log_file_is_short_of_room() ? ENOSPC : write_backlog();
    size_t done = error ? 0 : log_file_append(lines->data, lines->length);
    if (done < lines->length)
        warn_once(error = error ? error : errno);
    size_t limit = kind == RECORD_OTHER    ? BACKLOG_BYTES
                   : reader_is_slow(error) ? BACKLOG_BYTES / 2
                                           : 0;
    for (size_t length; done < lines->length; done += length) {
        length = line_length(lines->data + done, lines->length - done);
        hold_or_drop(lines->data + done, length, kind, limit);
    }
}

/* Both copies are marked, so that a reader can count them once whichever it meets first. */
static void write_and_keep(const struct text *record)
{
    TEXT(marked, 1024);
    text_bytes(&marked, record->data, record->length - strlen("}\n"));
    text_add(&marked, ",\"kept\":true}\n");
    write_or_hold(!marked.cut && first_file_append(&marked) ? &marked : record, RECORD_OTHER);
    text_free(&marked);
}

void sink_log(const struct text *lines, enum record_kind kind)
{
    bool is_kept = kind == RECORD_OTHER && first_findings_take(lines->length);
    if (lines->cut) {
        dropped[kind]++;
        return;
    }
    lock_for_write();
    is_kept ? write_and_keep(lines) : write_or_hold(lines, kind);
    lock_release(&lock);
}

bool sink_has_backlog(void)
{
    return backlog_end;
}

bool sink_retry(void)
{
    if (!sink_has_backlog())
        return false;
    lock_for_write();
    size_t held = backlog_end - backlog_start;
    write_backlog();
    bool progress = backlog_end - backlog_start < held;
    lock_release(&lock);
    return progress;
}

void sink_finish(void)
{
    take_lock();
    int64_t start = time_running(), progress = start;
    for (size_t reached = backlog_start; reader_is_slow(write_backlog()) && !given_up;
         reached = backlog_start) {
        int64_t now = time_running();
        progress = backlog_start == reached ? progress : now;
        given_up = now - progress > STALL_AT_EXIT || now - start > WAIT_AT_EXIT;
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND / 4}, NULL);
    }
    for (size_t at = backlog_start; at < backlog_end;
         at += line_length(backlog + at + 1, backlog_end - at - 1) + 1)
        dropped[(int)backlog[at]]++;
    empty_backlog();
    log_file_abandon_line();
    lock_release(&lock);
}

void sink_close(void)
{
    take_lock();
    is_closer = true;
    closed_until = time_running() + TIME_TO_END;
    lock_release(&lock);
}

void sink_name_log(void)
{
    take_lock();
    log_file_name();
    lock_release(&lock);
}

bool sink_has_log(void)
{
    return log_settings.pattern;
}

void sink_count_drop(enum record_kind kind)
{
    dropped[kind]++;
}

uint64_t sink_dropped(enum record_kind kind)
{
    return dropped[kind];
}

void sink_after_fork(void)
{
    log_file_after_fork();
    first_findings_after_fork();
    dropped[RECORD_TRACE] = dropped[RECORD_OTHER] = 0;
    empty_backlog();
    given_up = false;
    closed_until = 0;
}
