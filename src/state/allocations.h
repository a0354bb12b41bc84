/* The device allocations around an address, among those that are live and those freed last. */
#pragma once

#include "state/tracker.h"

struct allocation {
    uint64_t start, bytes; /* both 0 where there is none */
};

struct nearby_allocations {
    struct allocation live;  /* the last that starts at or before the address */
    struct allocation freed; /* the one freed last that held the address */
};

/* Inside with_tracker. */
void allocations_note_freed(const struct tracked *record);

struct nearby_allocations allocations_near(uint64_t address);
