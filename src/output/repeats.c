#include "output/repeats.h"

#include "output/records.h"
#include "output/sink.h"
#include "util/clock.h"
#include "util/lock.h"
#include "util/names.h"
#include "util/numbers.h"
#include "util/pages.h"

/* Once all counters are in use, findings of any other rule and place are logged in full. */
enum { COUNTER_LIMIT = 4096 };

struct repeats {
    struct repeats *next;
    uint64_t hash, seen;
    _Atomic uint64_t unlogged;
    int64_t logged_at;
    char fields[]; /* the JSON fields of its record, which are also its key */
};

uint64_t repeats_logged;

static struct lock lock;
static _Atomic(struct repeats *) counters;
static unsigned counter_count;

static struct repeats *counter_for(const struct text *fields)
{
    uint64_t hash = hash_text(0, fields->data);
    for (struct repeats *repeats = counters; repeats; repeats = repeats->next)
        if (repeats->hash == hash)
            return repeats;
    struct repeats *made = counter_count < COUNTER_LIMIT && !fields->cut
                               ? pages_get(sizeof *made + fields->length + 1)
                               : NULL;
    if (!made)
        return NULL;
    *made = (struct repeats){.next = counters, .hash = hash};
    memcpy(made->fields, fields->data, fields->length + 1);
    counter_count++;
    counters = made;
    return made;
}

/* Holds the lock while logging, so that at exit a count is never written after the summary. */
static void log_counts(int64_t least_age)
{
    int64_t now = time_running();
    lock_take(&lock);
    for (struct repeats *repeats = counters; repeats && sink_has_log(); repeats = repeats->next) {
        if (!repeats->unlogged || now - repeats->logged_at < least_age)
            continue;
        repeats->logged_at = now;
        record_repeats(repeats->fields, atomic_exchange(&repeats->unlogged, 0));
    }
    lock_release(&lock);
}

void repeats_log_if_due(void)
{
    if (counters)
        log_counts(SECOND);
}

struct repeats *repeats_count(const struct facts *facts, const struct finding *finding)
{
    if (!repeats_logged)
        return NULL;
    TEXT(fields, 1024);
    record_add_repeated(&fields, facts, finding);
    lock_take(&lock);
    struct repeats *repeats = counter_for(&fields);
    bool is_logged = !repeats || repeats->seen++ < repeats_logged;
    lock_release(&lock);
    text_free(&fields);
    if (is_logged)
        return NULL;

    repeats_count_again(repeats);
    repeats_log_if_due();
    return repeats;
}

void repeats_count_again(struct repeats *repeats)
{
    repeats->unlogged++;
}

void repeats_finish(void)
{
    if (counters)
        log_counts(INT64_MIN);
}

void repeats_after_fork(void)
{
    counters = NULL;
    counter_count = 0;
}
