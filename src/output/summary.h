#pragma once

#include "util/text.h"

enum { UNKNOWN_EXIT_STATUS = -1 };

struct ending {
    bool aborted;
    int status;
};

static inline bool ended_badly(struct ending ending)
{
    return ending.aborted || ending.status > 0;
}

struct totals {
    uint64_t calls, failed, fixed, dropped, dropped_traces;
    uint64_t errors;            /* findings of that severity */
    uint64_t failed_with_error; /* those that are not from --check */
    uint64_t injected;
    struct ending ending;
};

/* `notes` is the number of notes that were printed just before this line. */
void summary_line(const struct totals *totals, unsigned notes, struct text *lines);
