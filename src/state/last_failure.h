/* The process's last failure, so that a later one can be shown to follow from it. */
#pragma once

#include "util/text.h"

struct earlier_failure {
    bool happened;
    uint64_t bytes, call_number; /* bytes: of a failed allocation */
    struct phrase what;          /* "launch of SortEdges", "allocation of 2.0 GiB" */
};

void last_failure_note(const struct earlier_failure *failure);
/* Empty once the program has made many calls since. */
struct earlier_failure last_failure_get(void);

/* If an allocator retries and gets as much memory, it has handled the failure. */
void last_failure_note_allocation(uint64_t bytes);

void last_failure_clear(void);
