/* Remembers where on the stack a backtrace's return addresses are stored. Comparing those words
 * shows whether a later call has the same call chain, and costs far less than unwinding. */
#pragma once

#include "stack/backtrace.h"

enum { RETURN_SLOT_LIMIT = 48 };

struct return_slots {
    unsigned count;
    void *const *slots[RETURN_SLOT_LIMIT];
    void *addresses[RETURN_SLOT_LIMIT];
};

/* `first` is the slot of the trace's first address. Finds as many of the others as it can. */
void return_slots_find(void *const *first, const struct backtrace *trace,
                       struct return_slots *found);

/* Whether the call chain is unchanged. The first slot must be at the same address as before. */
bool return_slots_hold(const struct return_slots *found);
