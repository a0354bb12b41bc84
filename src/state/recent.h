/* The last work that each thread gave the GPU. A fault surfaces long after its cause. */
#pragma once

#include "base/ticks.h"
#include "state/thread.h"

struct recent_call {
    uint64_t time; /* see recent_time */
    void *device_mode_handle, *kernel;
    struct last_wait last_wait; /* of its thread */
    struct saved_call saved;    /* of a launch's arguments, only the stream */
};

/* Orders the calls of all threads. Reading the processor's counter costs as much as the rest of a
 * call, so a thread that is alone uses its count of calls, which is less than any reading. */
static inline uint64_t recent_time(const struct thread *thread)
{
    return thread->has_company ? processor_time() : thread->calls;
}

/* The express lanes do the same in assembly. `stream` matters only for a launch. */
void recent_note(struct thread *thread, const struct call *call, void *stream);

/* After a wait that succeeded: what it waited for has run without a fault. */
static inline void recent_note_wait(struct thread *thread, enum role role, void *stream)
{
    if (role == ROLE_CONTEXT_WAIT)
        thread->recent_count = 0;
    else if (role == ROLE_STREAM_WAIT)
        thread->last_wait = (struct last_wait){recent_time(thread), stream};
}

/* The latest calls of all threads, latest first. Returns how many. */
unsigned recent_gather(struct recent_call *calls, unsigned limit);
