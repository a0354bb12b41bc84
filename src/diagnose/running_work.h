/* Which of a dead context's unfinished work was running when it faulted. */
#pragma once

#include "state/pending.h"

/* Sets `running` for each item that may have been. Returns the name of the evidence, or NULL where
 * it is missing or disagrees with itself; then `running` means nothing. `all` is sorted by stream,
 * and within a stream by time. */
const char *find_running_work(const struct unfinished *all, size_t count, bool *running);
