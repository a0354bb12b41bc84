#include "stack/return_slots.h"

#include "util/safe_read.h"

enum { PAGE = 4096, LARGEST_SEARCH = 256 << 10 };

/* The words between the slots are the program's own, and may be a sanitizer's red zones. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread")))

UNSANITIZED void return_slots_find(void *const *first, const struct backtrace *trace,
                                   struct return_slots *found)
{
    found->count = 0;
    for (void *const *slot = first;
         found->count < trace->count && found->count < RETURN_SLOT_LIMIT &&
         slot < first + LARGEST_SEARCH / sizeof *slot;
         slot++) {
        if ((uintptr_t)slot % PAGE == 0 && !is_readable(slot, sizeof *slot))
            return;
        if (*slot == trace->addresses[found->count]) {
            found->slots[found->count] = slot;
            found->addresses[found->count++] = *slot;
        }
    }
}

/* Compares innermost first: as long as the inner frames match, the next slot is safe to read. */
UNSANITIZED bool return_slots_hold(const struct return_slots *found)
{
    for (unsigned i = 0; i < found->count; i++)
        if (*found->slots[i] != found->addresses[i])
            return false;
    return true;
}
