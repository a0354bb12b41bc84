#include "output/metrics.h"

#include "api/enums.h"
#include "output/guarded_open.h"
#include "output/paragraph.h"
#include "output/sink.h"
#include "output/textfile.h"
#include "util/clock.h"
#include "util/lock.h"
#include "util/log_path.h"
#include "util/names.h"
#include "util/pages.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

enum {
    SERIES_LIMIT = 256,
    REWRITE_LIMIT = sizeof(struct phrase) / 2,
    INTERVAL_SECONDS = 5,
    INTERVAL_AFTER_NEWS = SECOND / 4
};

struct failures {
    const char *function, *status, *rule;
    uint64_t count;
};

static const char *pattern;
static char parents_path[PATH_MAX + 1];

/* Counting never waits for the disk, so the file has a lock of its own. */
static struct lock counting, writing;
static struct tallies {
    unsigned series;
    struct failures failures[SERIES_LIMIT + 1];
    uint64_t findings[SEVERITY_NOTE + 1], repairs[REWRITE_LIMIT];
} tallies;
static atomic_bool has_news;

static struct {
    char path[PATH_MAX + 1], labels[1024];
    bool ended, complained;
    _Atomic int64_t written_at;
} file;

void metrics_set_file(const char *given)
{
    pattern = given;
}

/* A forked child that took its parent's file would seem to reset the parent's counters. */
static void add_pid(char path[PATH_MAX + 1])
{
    const char *suffix = ends_with(path, ".prom") ? ".prom" : "";
    size_t stem = strlen(path) - strlen(suffix);
    snprintf(path + stem, PATH_MAX + 1 - stem, "-%d%s", getpid(), suffix);
}

/* A collector refuses one series from two files, so each is labelled with its file. */
static void name_file(void)
{
    struct text labels = FIXED_TEXT(file.labels);
    log_path_into(pattern, file.path, sizeof file.path);
    if (equal(file.path, parents_path))
        add_pid(file.path);
    struct phrase source = phrase("%s", file_name(file.path));
    if (ends_with(source.text, ".prom"))
        source.text[strlen(source.text) - strlen(".prom")] = '\0';
    textfile_label(&labels, "source", source.text);
    if (process_rank() >= 0)
        textfile_label(&labels, "rank", phrase("%ld", process_rank()).text);
}

void metrics_join(struct thread *thread)
{
    lock_take(&writing);
    if (!*file.path)
        name_file();
    lock_release(&writing);
    if (!thread->counters)
        thread->counters = pages_get(sizeof(struct call_counters));
}

static void count_failure(struct failures kind)
{
    struct failures *series = tallies.failures, *end = series + tallies.series;
    while (series < end && !(series->function == kind.function && series->status == kind.status &&
                             equal(series->rule, kind.rule)))
        series++;
    if (series == end && tallies.series > SERIES_LIMIT) {
        series--;
    } else if (series == end) {
        *series =
            tallies.series < SERIES_LIMIT ? kind : (struct failures){"other", "other", "other", 0};
        tallies.series++;
    }
    series->count++;
}

void metrics_count_finding(const struct call *call, const struct finding *finding)
{
    if (!pattern)
        return;
    lock_take(&counting);
    tallies.findings[finding->severity] += !finding->muted;
    if (call->status)
        count_failure((struct failures){
            call_name(call), status_name(call->function->library, call->status), finding->rule, 0});
    lock_release(&counting);
    has_news = true;
}

void metrics_count_repair(const char *rewrite)
{
    if (!pattern)
        return;
    struct phrase names = rewrite_names();
    lock_take(&counting);
    uint64_t *count = tallies.repairs;
    for (const char *rest = names.text; rest; count++)
        *count += equal(next_item(&rest).text, rewrite);
    lock_release(&counting);
}

static void add_calls(struct textfile *text, bool of_flops)
{
    for (unsigned function = 0; function < FUNCTION_COUNT; function++) {
        double total = 0;
        for (const struct thread *thread = threads_first(); thread; thread = thread->next) {
            const struct call_counters *counters = thread->counters;
            if (counters)
                total +=
                    of_flops ? counters->of[function].flops : (double)counters->of[function].calls;
        }
        if (total > 0)
            textfile_sample(text, total, "function", function_name(&api_functions[function]), NULL);
    }
}

static void add_tallies(struct textfile *text, const struct tallies *now)
{
    textfile_family(text, "cuwhy_failures_total", "Calls that returned a failure to the program.");
    for (const struct failures *series = now->failures; series < now->failures + now->series;
         series++)
        textfile_sample(text, (double)series->count, "function", series->function, "status",
                        series->status, "rule", series->rule, NULL);
    textfile_family(text, "cuwhy_findings_total", "Findings that were not muted.");
    for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_NOTE; severity++)
        textfile_sample(text, (double)now->findings[severity], "severity", severity_name(severity),
                        NULL);
    textfile_family(text, "cuwhy_repairs_total", "Calls that were repaired.");
    struct phrase names = rewrite_names();
    const uint64_t *count = now->repairs;
    for (const char *rest = names.text; rest; count++)
        textfile_sample(text, (double)*count, "rewrite", next_item(&rest).text, NULL);
}

static void add_all(struct textfile *text)
{
    static struct tallies now;
    lock_take(&counting);
    now = tallies;
    lock_release(&counting);
    textfile_family(text, "cuwhy_calls_total", "Calls that the program made.");
    add_calls(text, false);
    textfile_family(text, "cuwhy_flops_total", "Arithmetic that successful calls asked for.");
    add_calls(text, true);
    add_tallies(text, &now);
    textfile_family(text, "cuwhy_dropped_records_total", "Log records that could not be written.");
    textfile_sample(text, (double)sink_dropped(RECORD_TRACE), "kind", "trace", NULL);
    textfile_sample(text, (double)sink_dropped(RECORD_OTHER), "kind", "other", NULL);
    textfile_family(text, "cuwhy_info", "The program, and the version of cuwhy.");
    textfile_sample(text, 1, "program", program_invocation_short_name, "version", CUWHY_VERSION,
                    NULL);
    textfile_family(text, "cuwhy_running", "0 once the program has exited or aborted.");
    textfile_sample(text, !file.ended, NULL);
    textfile_family(text, "cuwhy_update_time_seconds", "When this file was written.");
    textfile_sample(text, (double)time(NULL), NULL);
}

static void write_file(bool last)
{
    lock_take(&writing);
    if (*file.path && !file.ended) {
        TEXT(body, 16384);
        has_news = false;
        file.ended = last;
        add_all(&(struct textfile){.body = &body, .labels = file.labels});
        if (!textfile_replace(file.path, &body) && !file.complained) {
            warn_user("cannot write the metrics %s: %s", file.path, file_problem(errno));
            file.complained = true;
        }
        file.written_at = time_running();
        text_free(&body);
    }
    lock_release(&writing);
}

void metrics_write(void)
{
    if (pattern)
        write_file(false);
}

void metrics_write_if_due(void)
{
    int64_t interval = has_news ? INTERVAL_AFTER_NEWS : INTERVAL_SECONDS * (int64_t)SECOND;
    if (!file.written_at || time_running() - file.written_at >= interval)
        metrics_write();
}

void metrics_finish(void)
{
    if (pattern)
        write_file(true);
}

void metrics_after_fork(void)
{
    if (!pattern)
        return;
    if (!*parents_path)
        memcpy(parents_path, file.path, sizeof parents_path);
    memset(&file, 0, sizeof file);
    memset(&tallies, 0, sizeof tallies);
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        struct call_counters *counters = thread->counters;
        if (counters)
            pages_free(counters, sizeof *counters);
        thread->counters = NULL;
    }
}
