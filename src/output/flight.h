/* The flight recorder. A process that crashes or gets SIGKILL cannot write a log. So each thread
 * keeps its last calls in a ring of fixed-width JSON lines in a MAP_SHARED file, and the kernel
 * writes those pages to disk however the process dies. */
#pragma once

#include "api/launch.h"
#include "output/kernel_fields.h"
#include "state/facts.h"

/* Does not copy `pattern`. */
void flight_set_file(const char *pattern);

/* Call it on the private stack when flight_is_ready returns false. */
void flight_prepare(struct thread *thread);
bool flight_is_ready(const struct thread *thread);

/* Neither takes a lock or makes a system call. `kernel` and `launch` may be NULL. */
void flight_begin_call(struct thread *thread, const struct call *call, int64_t time,
                       const struct kernel_fields *kernel);
void flight_end_call(struct thread *thread, const struct call *call,
                     const struct kernel_fields *kernel, const struct launch *launch);

/* Adds the first fault to the first line. */
void flight_note_fault(const struct fault_context *fault, const char *message);

void flight_finish(bool aborted, int exit_status);
void flight_after_fork(void);
