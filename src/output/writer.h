/* cuwhy's one thread. It drains traces, retries the backlog and rewrites the metrics, and is
 * started only when there is such work. It blocks every signal, and calls nothing of CUDA's. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

enum writer_state { WRITER_ABSENT, WRITER_ASLEEP, WRITER_AWAKE };

extern atomic_int writer_state;

static inline bool writer_is_absent(void)
{
    return atomic_load_explicit(&writer_state, memory_order_relaxed) == WRITER_ABSENT;
}

static inline bool writer_is_awake(void)
{
    return atomic_load_explicit(&writer_state, memory_order_relaxed) == WRITER_AWAKE;
}

/* Wakes the thread, or starts it. Call it on the private stack. */
void writer_wake(void);

/* Prevents the thread from being started. */
void writer_forgo(void);

void writer_after_fork(void);
