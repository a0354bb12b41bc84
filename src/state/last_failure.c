#include "state/last_failure.h"

#include "state/thread.h"
#include "util/lock.h"

enum { CALLS_REMEMBERED = 200 };

static atomic_bool allocation_failed;
static struct lock lock;
static struct earlier_failure last;

void last_failure_note(const struct earlier_failure *failure)
{
    lock_take(&lock);
    last = *failure;
    last.call_number = threads_calls();
    allocation_failed = last.bytes;
    lock_release(&lock);
}

struct earlier_failure last_failure_get(void)
{
    lock_take(&lock);
    struct earlier_failure failure = last;
    lock_release(&lock);
    failure.happened &= threads_calls() - failure.call_number <= CALLS_REMEMBERED;
    return failure;
}

void last_failure_note_allocation(uint64_t bytes)
{
    if (allocation_failed && bytes >= last_failure_get().bytes)
        last_failure_clear();
}

void last_failure_clear(void)
{
    last_failure_note(&(struct earlier_failure){0});
}
