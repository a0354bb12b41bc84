#include "state/phase.h"

#include "util/lock.h"
#include "util/macros.h"
#include "util/names.h"

atomic_uint phase_changes;

static struct lock lock;
static struct phase current;

void phase_set(const char *label)
{
    lock_take(&lock);
    copy_text(current.label, sizeof current.label, label);
    current.change = ++phase_changes;
    lock_release(&lock);
}

void phase_read(struct phase *phase)
{
    lock_take(&lock);
    *phase = current;
    lock_release(&lock);
}
