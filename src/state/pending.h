/* The work that each stream has been given, and that is not known to have finished. A fault
 * surfaces long after its cause, and this work is what may have caused it.
 *
 * A stream has a queue for each thread that uses it, so that adding work takes no lock. Work bears
 * the epoch in which it was added. A synchronization begins a new epoch before it waits, and so its
 * success proves that the work of all earlier epochs has finished, whichever thread added it. */
#pragma once

#include "state/thread.h"
#include "state/tracker.h"
#include "util/ticks.h"

/* A ring, whose next slot may be half written. */
enum { QUEUE_SLOTS = 32, QUEUE_LIMIT = QUEUE_SLOTS - 1 };

struct work {
    const struct function *function;
    uint64_t epoch, time; /* the time only orders the work of different queues */
    union {
        const void *kernel; /* of a launch */
        bool device_mode;   /* of another call's handle */
    };
    uint64_t arguments[FRAME_LIMIT - FRAME_INTEGERS]; /* that call's frame, from its registers on */
};

struct work_queue {
    _Atomic uint64_t count;
    _Atomic(struct work_queue *) next;
    const struct thread *thread;
    uint64_t finished; /* the epoch of its stream's last synchronization, once that is destroyed */
    struct work slots[QUEUE_SLOTS];
};

/* In place of a CUstream, where it is not known. Only the context's synchronization covers it. */
#define UNKNOWN_STREAM ((const void *)3)

extern HIDDEN _Atomic uint64_t pending_epoch;

struct work_queue *pending_find_queue(struct thread *thread, const void *stream);

static inline struct work_queue *pending_queue(struct thread *thread, const void *stream)
{
    const struct queue_cache *last = &thread->last_queue;
    return LIKELY(last->stream == stream && last->drops == tracker_drops)
               ? last->queue
               : pending_find_queue(thread, stream);
}

static inline struct work *pending_next_slot(struct thread *thread, struct work_queue *queue,
                                             uint64_t count, const struct function *function)
{
    struct work *slot = &queue->slots[count % QUEUE_SLOTS];
    slot->function = function;
    slot->epoch = pending_epoch;
    slot->time = processor_time();
    atomic_store_explicit(&thread->last_work, slot->time, memory_order_relaxed);
    return slot;
}

static inline void pending_add_launch(struct thread *thread, struct work_queue *queue,
                                      const struct function *function, const void *kernel)
{
    uint64_t count = queue->count;
    pending_next_slot(thread, queue, count, function)->kernel = kernel;
    atomic_store_explicit(&queue->count, count + 1, memory_order_release);
}

static inline void pending_add_call(struct thread *thread, struct work_queue *queue,
                                    const struct call *call, bool device_mode)
{
    uint64_t count = queue->count;
    size_t bytes = frame_bytes(call->function) - FRAME_INTEGERS * sizeof *call->frame;
    /* Hides the size's bound, for which the compiler would use a slow string instruction. */
    __asm__("" : "+r"(bytes));
    struct work *slot = pending_next_slot(thread, queue, count, call->function);
    slot->device_mode = device_mode;
    memcpy(slot->arguments, call->frame + FRAME_INTEGERS, bytes);
    atomic_store_explicit(&queue->count, count + 1, memory_order_release);
}

/* Call it before a synchronization or an event's recording, and pass the result to those below. */
static inline uint64_t pending_begin_epoch(void)
{
    return ++pending_epoch;
}

/* Each follows a call that succeeded. */
void pending_note_sync(struct thread *thread, const struct call *call, const void *stream,
                       uint64_t epoch);
void pending_note_event(struct thread *thread, const void *event, const void *stream,
                        uint64_t epoch);

struct pending_call {
    struct work work;
    const void *context;
    bool may_have_finished;  /* its context has since been synchronized in part */
    struct saved_call saved; /* a launch's arguments are not kept */
};

/* The latest, latest first, but for those of the `ignored` contexts. Returns how many. */
unsigned pending_gather(struct pending_call *calls, unsigned limit, const void *const *ignored,
                        unsigned ignored_count);

/* Inside with_tracker, when a stream or a context is dropped. */
void pending_release(struct tracked *record);

/* The parent's work is no suspect in a child. */
void pending_after_fork(void);
