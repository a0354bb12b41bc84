#include "state/allocations.h"

enum { FREED_KEPT = 256 };

static struct allocation freed[FREED_KEPT];
static unsigned freed_count;

void allocations_note_freed(const struct tracked *record)
{
    freed[freed_count++ % FREED_KEPT] =
        (struct allocation){(uintptr_t)record->handle, record->bytes};
}

struct search {
    uint64_t address;
    struct nearby_allocations found;
};

static void search_locked(void *argument)
{
    struct search *search = argument;
    for (struct tracked *record = NULL; (record = tracker_next(record));) {
        uint64_t start = (uintptr_t)record->handle;
        if (record->kind == OBJECT_ALLOCATION && start <= search->address &&
            start > search->found.live.start)
            search->found.live = (struct allocation){start, record->bytes};
    }
    for (unsigned i = 0; i < FREED_KEPT; i++) {
        struct allocation oldest_first = freed[(freed_count + i) % FREED_KEPT];
        if (search->address - oldest_first.start < oldest_first.bytes)
            search->found.freed = oldest_first;
    }
}

struct nearby_allocations allocations_near(uint64_t address)
{
    struct search search = {.address = address};
    with_tracker(search_locked, &search);
    return search.found;
}
