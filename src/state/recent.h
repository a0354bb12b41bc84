/* The last work that each thread gave the GPU. A fault surfaces long after its cause. */
#pragma once

#include "state/thread.h"

struct recent_call {
    uint64_t time; /* orders the calls of different threads */
    void *device_mode_handle, *kernel;
    bool before_wait;     /* its thread has since waited for `waited_stream` */
    bool before_any_wait; /* or for something else, such as an event */
    void *waited_stream;
    struct saved_call saved; /* of a launch's arguments, only the stream */
};

/* `stream` matters only for a launch. */
void recent_note(struct thread *thread, const struct call *call, void *stream);

/* Its last step, where the thread is not solo: times `slot`, which is the next, and keeps it. */
void recent_keep_in_company(struct thread *thread, struct recent_slot *slot);

/* After a wait that succeeded: what it waited for has run without a fault. */
static inline void recent_note_wait(struct thread *thread, enum role role, void *stream)
{
    if (role == ROLE_CONTEXT_SYNC) {
        thread->work_before += thread->recent_count;
        thread->recent_count = thread->last_wait.recent_count = 0;
    } else if (role == ROLE_STREAM_SYNC) {
        thread->last_wait.recent_count = thread->recent_count;
        thread->last_wait.stream = stream;
    }
    thread->count_at_any_wait = (uint32_t)thread->recent_count;
}

/* The latest calls of all threads, latest first. Returns how many. */
unsigned recent_gather(struct recent_call *calls, unsigned limit);
