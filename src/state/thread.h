/* What each thread is doing. Only its own thread writes it, so a call takes no lock. */
#pragma once

#include "api/call.h"

#include <stdatomic.h>

/* The next slot of the recent calls may be half written. */
enum { INNER_LIMIT = 4, RECENT_SLOTS = 32, RECENT_LIMIT = RECENT_SLOTS - 1 };

struct last_wait {
    uint64_t recent_count; /* of its thread, then */
    void *stream;
};

/* See recent.h. Small, as each line of the ring has left the cache by the time it is used again. */
struct recent_slot {
    const struct function *function;
    union {
        void *stream; /* of a launch */
        void *real;
    };
    uint64_t time;
    union {
        void *kernel; /* of a launch */
        void *device_mode_handle;
    };
};

/* A launch that failed inside a call which went on to return success. */
struct swallowed_failure {
    const struct function *outer;
    int status;
};

/* What has happened inside the outermost call in progress. */
struct nested_calls {
    unsigned failure_count, launches;
    void *kernel;                            /* the driver's handle for what it launched */
    struct saved_call failures[INNER_LIMIT]; /* the latest, as a ring */
};

struct thread {
    unsigned depth; /* of wrapped calls in progress */
    bool busy;      /* cuwhy's own work is running: its calls are not the program's */
    atomic_uint_fast64_t calls;
    _Atomic uint64_t solo_since; /* see recent.c */
    void *device_mode_handle; /* the cuBLAS handle that this thread left in device pointer mode */
    uint64_t recent_count;
    const struct function *outer;
    struct nested_calls nested;

    struct swallowed_failure swallowed;
    struct thread *next;
    atomic_bool taken;
    bool has_finding;
    struct cuwhy_finding *finding; /* made when it is first needed */

    /* What a wait or an observed call needs is in one cache line. */
    _Alignas(64) struct last_wait last_wait;
    int tid;
    uint32_t count_at_any_wait; /* the low half of recent_count */
    uint64_t dice;
    /* The log layer's, each made when it is first needed. */
    _Atomic(struct trace_ring *) trace_ring;
    _Atomic(struct call_counters *) counters;
    struct flight_ring *flight_ring;
    struct known_kernels *known_kernels;

    _Alignas(64) struct recent_slot recent[RECENT_SLOTS];
    uint64_t recent_frames[RECENT_SLOTS][FRAME_LIMIT]; /* of those that are not launches */
    uint64_t work_before;                              /* what recent_count has been cleared of */
    struct cached_failure *failure_cache;
};

extern THREAD_LOCAL struct thread *this_thread;

/* Whether a library has been seen to call the driver. One that binds past us never is. */
extern atomic_bool inner_calls_are_seen;

/* Gives the calling thread its state. NULL where there is no memory for it. */
struct thread *thread_register(void);

static inline void thread_count_call(struct thread *thread)
{
    uint64_t calls = atomic_load_explicit(&thread->calls, memory_order_relaxed);
    atomic_store_explicit(&thread->calls, calls + 1, memory_order_relaxed);
}

/* The launches and library calls with which it has given the GPU work. */
static inline uint64_t thread_work(const struct thread *thread)
{
    return thread->work_before + thread->recent_count;
}

/* The driver's handle for the thread's latest launch. The runtime's has it only from inside. */
static inline void *thread_launched_kernel(const struct thread *thread, const struct call *launch)
{
    return launch->function->library == LIBRARY_CUDA ? launched_handle(launch)
                                                     : thread->nested.kernel;
}

struct thread *threads_first(void);

/* Outermost calls of all threads, living or not. */
uint64_t threads_calls(void);
void threads_after_fork(void);
