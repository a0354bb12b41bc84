/* Linked into a copy of the library, so that a test can see the tracker's records. */
#include "state/tracker.h"

struct census {
    enum object_kind kind;
    long count, inherited;
};

static void take(void *argument)
{
    struct census *census = argument;
    for (struct tracked *record = NULL; (record = tracker_next(record));) {
        bool counts = record->kind == census->kind && record->lifetime == LIVE;
        census->count += counts;
        census->inherited += counts && record->forks != tracker_forks;
    }
}

EXPORT long census_count(int kind, int only_inherited)
{
    struct census census = {.kind = kind};
    with_tracker(take, &census);
    return only_inherited ? census.inherited : census.count;
}

/* The thread that made it, its context and its size. False where it has no live record. */
EXPORT int census_describe(int kind, const void *handle, uint64_t facts[3])
{
    const struct tracked *record = tracker_find(kind, handle);
    if (!record || record->lifetime != LIVE)
        return false;
    facts[0] = (uint64_t)record->tid;
    facts[1] = record->context ? (uintptr_t)record->context->handle : 0;
    facts[2] = kind == OBJECT_ALLOCATION ? record->bytes : 0;
    return true;
}
