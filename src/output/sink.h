/* Where records go. What the log cannot take now waits in a backlog; past that it is dropped. */
#pragma once

#include "util/text.h"

/* Traces get half of the backlog, and none of the last of a disk. */
enum record_kind { RECORD_TRACE, RECORD_OTHER, RECORD_KINDS };

bool sink_has_log(void);

/* On a thread of the program's, before the writer has anything to write. */
void sink_name_log(void);

/* Whole lines. On a file with room they are written when this returns. */
void sink_log(const struct text *lines, enum record_kind kind);

bool sink_has_backlog(void);
/* Returns whether any of the backlog was written. */
bool sink_retry(void);

/* At exit: waits a bounded time for a reader that is catching up, and drops the rest. */
void sink_finish(void);

/* The end of the process would cut another thread's write short. So from now on those wait for it,
 * for a bounded time. */
void sink_close(void);

void sink_count_drop(enum record_kind kind);
uint64_t sink_dropped(enum record_kind kind);
void sink_after_fork(void);
