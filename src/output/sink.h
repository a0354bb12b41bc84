/* Writes records to the log. What cannot be written now waits in a backlog, or is dropped. */
#pragma once

#include "util/text.h"

/* Traces may fill only half of the backlog, and are dropped when the disk is nearly full. */
enum record_kind { RECORD_TRACE, RECORD_OTHER, RECORD_KINDS };

bool sink_has_log(void);

/* Expands the log's name. Call it from a program thread, before the writer thread needs it. */
void sink_name_log(void);

/* Takes whole lines. If the log is a file and the disk has room, writes them before returning. */
void sink_log(const struct text *lines, enum record_kind kind);

bool sink_has_backlog(void);
/* Returns whether it wrote any of the backlog. */
bool sink_retry(void);

/* At exit: waits a bounded time for a reader that is catching up, and drops the rest. */
void sink_finish(void);

/* Exit would cut other threads' writes short, so from now on they wait for it, up to a timeout. */
void sink_close(void);

void sink_count_drop(enum record_kind kind);
uint64_t sink_dropped(enum record_kind kind);
void sink_after_fork(void);
