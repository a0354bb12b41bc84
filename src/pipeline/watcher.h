/* A Go program exits by a system call of its own, and runs no handler. Its summary comes from a
 * small second process, which waits for that exit and shares a page of totals and text with it.
 * That process is started only once there is something to print, or where there is a log. */
#pragma once

#include "state/thread.h"

bool watcher_is_needed(void);

/* The program has reached exit after all, and prints its own summary. */
void watcher_dismiss(void);
void watcher_after_fork(void);

/* At load: in the process that was started as a watcher, does that job and exits. */
void watcher_take_over_if_asked(void);
