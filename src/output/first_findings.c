#include "output/first_findings.h"

#include "output/log_file.h"
#include "util/lock.h"
#include "util/numbers.h"

#include <string.h>

enum { MOST_CAUSES = 32, MOST_OF_A_RULE = 4, MOST_BYTES = 256 << 10 };

/* Each severity has a quota of its own, so that no number of notes can crowd out an error. */
enum { FIXES = SEVERITY_NOTE + 1, QUOTAS };

struct quota {
    unsigned count;
    atomic_size_t bytes;
    struct cause {
        uint64_t rule, site;
    } causes[MOST_CAUSES];
};

static struct lock lock;
static struct quota quotas[QUOTAS];
static atomic_bool has_kept;

static THREAD_LOCAL unsigned records_due;
static THREAD_LOCAL struct quota *charged;

static bool has_room(const struct quota *quota)
{
    return quota->count < MOST_CAUSES && quota->bytes < MOST_BYTES;
}

/* Limits the call sites of each rule, so that one widespread failure leaves room for other
 * rules. */
static bool admit(struct quota *quota, struct cause cause)
{
    unsigned of_its_rule = 0;
    for (unsigned i = 0; i < quota->count; i++)
        if (quota->causes[i].rule == cause.rule &&
            (quota->causes[i].site == cause.site || ++of_its_rule == MOST_OF_A_RULE))
            return false;
    if (!has_room(quota))
        return false;
    quota->causes[quota->count++] = cause;
    return true;
}

void first_findings_consider(const struct facts *facts, const struct finding *finding)
{
    records_due = 0;
    if (!log_settings.size_cap)
        return;
    uint64_t site = hash_text(backtrace_hash(&facts->backtrace), call_name(facts->call));
    struct cause cause = {hash_text(0, finding->rule), hash_text(site, facts->kernel.symbol)};
    charged = &quotas[finding->muted ? SEVERITY_NOTE : finding->severity];
    lock_take(&lock);
    if (admit(charged, cause))
        records_due = facts->call->status ? 2 : 1;
    lock_release(&lock);
}

void first_findings_consider_fix(bool is_full)
{
    records_due = 0;
    if (!log_settings.size_cap || !is_full)
        return;
    charged = &quotas[FIXES];
    lock_take(&lock);
    records_due = has_room(charged);
    charged->count += records_due;
    lock_release(&lock);
}

void first_findings_consider_summary(void)
{
    records_due = has_kept;
    charged = NULL;
}

bool first_findings_take(size_t length)
{
    if (!records_due)
        return false;
    records_due--;
    if (charged)
        charged->bytes += length;
    has_kept = true;
    return true;
}

void first_findings_after_fork(void)
{
    memset(quotas, 0, sizeof quotas);
    has_kept = false;
    records_due = 0;
}
