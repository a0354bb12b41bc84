/* The program's side: keeps the shared summary up to date, and starts the watcher. */
#include "pipeline/watcher.h"

#include "loader/objects.h"
#include "output/fields.h"
#include "output/log_file.h"
#include "output/report.h"
#include "output/sink.h"
#include "pipeline/hooks.h"
#include "pipeline/settings.h"
#include "pipeline/watcher_memory.h"
#include "state/guard.h"
#include "util/lock.h"
#include "util/names.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct lock lock;
static _Atomic(struct shared_summary *) shared_summary;
static atomic_bool start_was_tried;
static _Atomic uint64_t events_shown;

static bool is_go(const struct object *program, void *answer)
{
    *(bool *)answer = elf_symbol(program->elf, "_cgo_topofstack", NULL);
    return true;
}

/* When PID 1 of a container exits, the kernel kills the rest, so a watcher would be useless. */
bool watcher_is_needed(void)
{
    bool in_go = false;
    objects_search(is_go, &in_go);
    return in_go && getpid() != 1;
}

/* The shell is only something to preload cuwhy into. It forks and exits at once, so that the
 * program is left with no child. */
static bool spawn(int memory)
{
    struct object ours;
    TEXT(preload, PATH_MAX);
    if (!object_of_code((void *)spawn, &ours))
        return false;
    text_format(&preload, "LD_PRELOAD=%s", ours.path);
    struct phrase watched = phrase(WATCHER_VARIABLE "=%d", getpid());
    posix_spawn_file_actions_t actions;
    pid_t child;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, memory, SUMMARY_DESCRIPTOR);
    bool started =
        posix_spawn(&child, "/bin/sh", &actions, NULL, (char *[]){"cuwhy", "-c", ":", NULL},
                    (char *[]){preload.data, watched.text, NULL}) == 0;
    while (started && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    posix_spawn_file_actions_destroy(&actions);
    text_free(&preload);
    return started;
}

/* PID 1 or a subreaper would inherit the watcher as a child, and might block in wait on it. */
static bool is_reaper(void)
{
    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return is_subreaper;
}

static struct shared_summary *start(void)
{
    if (is_reaper())
        return NULL;
    int made = memfd_create("cuwhy", MFD_CLOEXEC);
    /* dup2 onto itself would leave it close-on-exec. */
    int memory = made < 0 ? -1 : fcntl(made, F_DUPFD_CLOEXEC, SUMMARY_DESCRIPTOR + 1);
    close(made);
    struct shared_summary *shared =
        memory < 0 || ftruncate(memory, sizeof *shared) != 0
            ? MAP_FAILED
            : mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (shared != MAP_FAILED) {
        copy_text(shared->program, sizeof shared->program, program_invocation_short_name);
        copy_text(shared->identity, sizeof shared->identity, fields_identity());
        if (sink_has_log()) {
            sink_name_log();
            copy_text(shared->log_path, sizeof shared->log_path, log_file_name());
        }
    }
    bool started = shared != MAP_FAILED && spawn(memory);
    close(memory);
    return started ? shared : NULL;
}

static void update(void *unused)
{
    (void)unused;
    lock_take(&lock);
    if (!atomic_exchange(&start_was_tried, true))
        shared_summary = start();
    struct shared_summary *shared = shared_summary;
    events_shown = report_events();
    if (shared) {
        struct shared_summary_page *page = &shared->pages[!shared->current];
        struct text well = FIXED_TEXT(page->if_ended_well),
                    badly = FIXED_TEXT(page->if_ended_badly);
        page->totals = report_totals();
        notices_at_end(false, &well);
        page->notes = notices_at_end(true, &badly);
        shared->current = !shared->current;
    }
    lock_release(&lock);
}

/* Later GPU work by the program can drop a deferred note, so any launch may change the text. */
static bool is_stale(const struct shared_summary *shared, const struct thread *thread)
{
    static THREAD_LOCAL uint64_t work_shown;
    bool went_on =
        shared && shared->pages[shared->current].notes && thread->last_work != work_shown;
    work_shown = thread->last_work;
    return went_on || report_events() != events_shown;
}

static void after(struct interception *it)
{
    if (start_was_tried ? is_stale(shared_summary, it->thread) : sink_has_log() || report_events())
        run_on_private_stack(it->thread, update, NULL);
    struct shared_summary *shared = shared_summary;
    uint64_t calls = shared ? threads_calls() : 0;
    for (uint64_t seen = shared ? shared->calls : 0; seen < calls;)
        if (atomic_compare_exchange_weak(&shared->calls, &seen, calls))
            break;
}

static unsigned wants(const struct function *function)
{
    (void)function;
    return settings.in_go ? IN_PROGRAM : 0;
}

const struct hook watcher_hook = {.wants = wants, .after = after};

void watcher_dismiss(void)
{
    struct shared_summary *shared = shared_summary;
    if (shared)
        shared->dismissed = true;
}

/* The shared summary is the parent's. */
void watcher_after_fork(void)
{
    shared_summary = NULL;
    start_was_tried = true;
}
