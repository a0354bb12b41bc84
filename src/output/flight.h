/* The flight recorder: each thread's last calls, as padded JSON lines in a mapped file. The kernel
 * keeps those pages, however the process dies. */
#pragma once

#include "decode/launch.h"
#include "output/kernel_fields.h"

/* `pattern` must last. */
void flight_set_file(const char *pattern);

/* Aside, where flight_is_ready is not. */
void flight_prepare(struct thread *thread);
bool flight_is_ready(const struct thread *thread);

/* Neither takes a lock or makes a system call. `kernel` and `launch` may be NULL. */
void flight_begin_call(struct thread *thread, const struct call *call, int64_t time,
                       const struct kernel_fields *kernel);
void flight_end_call(struct thread *thread, const struct call *call,
                     const struct kernel_fields *kernel, const struct launch *launch);

void flight_finish(bool aborted, int exit_status);
void flight_after_fork(void);
