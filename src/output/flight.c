#include "output/flight.h"

#include "output/fields.h"
#include "output/guarded_open.h"
#include "output/paragraph.h"
#include "output/safe_write.h"
#include "state/phase.h"
#include "util/lock.h"
#include "util/log_path.h"
#include "util/names.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE = 1024, LINES_PER_THREAD = 64, NAMES_TRIED = 100 };

typedef char flight_line[LINE];

struct flight_ring {
    flight_line *lines; /* NULL where the file has no room for this thread */
    uint64_t count;
    struct phase phase;
    size_t common_length; /* of the start of `draft` that is the same after the call returns */
    char draft[2 * LINE];
};

static const char *pattern;
static struct lock lock;
static struct {
    char path[PATH_MAX + 32];
    struct stat identity;
    flight_line *header;
    bool failed;
    char fault[LINE]; /* the header's field, or empty */
} file;

void flight_set_file(const char *given)
{
    pattern = given;
}

/* Writes the opening brace last, so that a crash halfway leaves a line that readers skip. */
static void publish(flight_line *line, struct text *json)
{
    fields_end(json);
    size_t length = json->length - 1;
    **line = '\0';
    atomic_signal_fence(memory_order_seq_cst);
    if (json->cut || length >= LINE)
        return;
    memcpy(*line + 1, json->data + 1, length - 1);
    memset(*line + length, ' ', LINE - 1 - length);
    atomic_signal_fence(memory_order_seq_cst);
    **line = '{';
}

/* Never opens an existing file: it may be the only trace of a crash, or be mapped by a process that
 * truncating it would kill. */
static int create_file(void)
{
    char name[PATH_MAX + 1];
    log_path_into(pattern, name, sizeof name);
    for (int tries = 0; tries < NAMES_TRIED; tries++) {
        snprintf(file.path, sizeof file.path,
                 !tries       ? "%s"
                 : tries == 1 ? "%s.%d"
                              : "%s.%d-%d",
                 name, getpid(), tries);
        int descriptor = guarded_open(file.path, O_RDWR | O_CREAT | O_EXCL);
        if (descriptor >= 0)
            fstat(descriptor, &file.identity);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

/* Writes blank lines before mapping them, so that a full disk fails here and not with SIGBUS. */
static flight_line *add_lines(size_t count)
{
    static flight_line blank[LINES_PER_THREAD];
    int descriptor = *file.path ? open(file.path, O_RDWR | O_CLOEXEC | O_NOFOLLOW) : create_file();
    struct stat now;
    char *mapped = MAP_FAILED;
    size_t lead = 0;
    memset(blank, ' ', sizeof blank);
    for (size_t i = 0; i < count; i++)
        blank[i][LINE - 1] = '\n';
    if (descriptor < 0)
        return NULL;
    errno = ESTALE;
    if (fstat(descriptor, &now) == 0 && now.st_ino == file.identity.st_ino &&
        now.st_dev == file.identity.st_dev && lseek(descriptor, 0, SEEK_END) >= 0 &&
        safe_write(descriptor, *blank, count * LINE) == count * LINE) {
        lead = (size_t)now.st_size % (size_t)getpagesize();
        mapped = mmap(NULL, lead + count * LINE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor,
                      now.st_size - (off_t)lead);
    }
    int error = errno;
    close(descriptor);
    errno = error;
    return mapped == MAP_FAILED ? NULL : (flight_line *)(mapped + lead);
}

static void write_header(bool ended, bool aborted, int exit_status)
{
    TEXT(json, (size_t)2 * LINE);
    fields_begin(&json, "flight");
    json_string(&json, "program", phrase("%.64s", program_invocation_short_name).text);
    if (ended)
        fields_of_ending(&json, aborted, exit_status);
    if (json.length + strlen(file.fault) + 2 < LINE)
        text_add(&json, file.fault);
    publish(file.header, &json);
    text_free(&json);
}

static flight_line *lines_for_thread(void)
{
    if (file.failed)
        return NULL;
    if (!file.header && (file.header = add_lines(1)))
        write_header(false, false, 0);
    flight_line *lines = file.header ? add_lines(LINES_PER_THREAD) : NULL;
    if ((file.failed = !lines))
        warn_user("cannot write the flight record %s: %s", file.path, file_problem(errno));
    return lines;
}

void flight_prepare(struct thread *thread)
{
    if (!thread->flight_ring && (thread->flight_ring = calloc(1, sizeof *thread->flight_ring))) {
        lock_take(&lock);
        thread->flight_ring->lines = lines_for_thread();
        lock_release(&lock);
    }
    if (thread->flight_ring)
        phase_read(&thread->flight_ring->phase);
}

bool flight_is_ready(const struct thread *thread)
{
    return thread->flight_ring && !phase_is_stale(&thread->flight_ring->phase);
}

/* Truncates `json` to `length_without` unless the line still has room for the status. */
static bool fits(struct text *json, size_t length_without)
{
    enum { ROOM_FOR_STATUS = 32 };
    bool fitting = !json->cut && json->length < LINE - ROOM_FOR_STATUS;
    if (!fitting)
        json->length = length_without;
    json->cut = false;
    return fitting;
}

static void add_kernel(struct text *json, const struct kernel_fields *kernel)
{
    size_t before = json->length;
    if (!kernel || !kernel->length)
        return;
    text_bytes(json, kernel->json, kernel->name_length);
    json_close(json, '}');
    fits(json, before);
}

void flight_begin_call(struct thread *thread, const struct call *call, int64_t time,
                       const struct kernel_fields *kernel)
{
    struct flight_ring *ring = thread->flight_ring;
    if (!ring || !ring->lines)
        return;
    struct text json = FIXED_TEXT(ring->draft);
    fields_begin_at(&json, "recent", time, ring->phase.label);
    json_signed(&json, "tid", thread->tid);
    json_unsigned(&json, "seq", ++ring->count);
    size_t before = json.length;
    fields_of_call(&json, call);
    if (!fits(&json, before))
        json_name(&json, "fn", call_name(call));
    ring->common_length = json.length;
    add_kernel(&json, kernel);
    publish(&ring->lines[ring->count % LINES_PER_THREAD], &json);
}

void flight_end_call(struct thread *thread, const struct call *call,
                     const struct kernel_fields *kernel, const struct launch *launch)
{
    struct flight_ring *ring = thread->flight_ring;
    if (!ring || !ring->lines)
        return;
    struct text json = {.data = ring->draft,
                        .length = ring->common_length,
                        .capacity = sizeof ring->draft,
                        .fixed = true};
    add_kernel(&json, kernel);
    size_t before = json.length;
    if (launch)
        fields_of_launch(&json, launch);
    fits(&json, before);
    json_signed(&json, "status", call->status);
    publish(&ring->lines[ring->count % LINES_PER_THREAD], &json);
}

void flight_finish(bool aborted, int exit_status)
{
    lock_take(&lock);
    if (file.header)
        write_header(true, aborted, exit_status);
    lock_release(&lock);
}

/* The child inherits mappings of the parent's file, and must not write to them. */
void flight_note_fault(const struct fault_context *fault, const char *message)
{
    char shortened[LINE / 3];
    copy_text(shortened, sizeof shortened, message);
    TEXT(json, (size_t)2 * LINE);
    /* After another field, so that it starts with its comma. */
    fields_begin(&json, "flight");
    size_t start = json.length;
    fields_of_fault(&json, fault, shortened);
    lock_take(&lock);
    if (file.header && !*file.fault && json.length - start < sizeof file.fault) {
        copy_text(file.fault, sizeof file.fault, json.data + start);
        write_header(false, false, 0);
    }
    lock_release(&lock);
    text_free(&json);
}

void flight_after_fork(void)
{
    if (!pattern)
        return;
    memset(&file, 0, sizeof file);
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        thread->flight_ring = NULL;
}
