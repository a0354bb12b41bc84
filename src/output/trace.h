/* Traced calls. A thread copies each into a ring of its own, and they become JSON when the ring is
 * drained: by the writer thread, or by the thread itself where that cannot wait. */
#pragma once

#include "state/thread.h"

/* Call on the private stack, after trace_push has failed. */
void trace_make_room(struct thread *thread);

/* Each returns the bytes that it took from the rings. */
size_t trace_drain(struct thread *thread);
size_t trace_drain_all(void);

/* One call in this many is traced, and its record says so. */
extern unsigned trace_sampling;

/* From now on each record is written as it comes. */
void trace_finish(void);
void trace_after_fork(void);
