/* How far the GPU had got with each stream when it faulted. None of this is documented, so it is
 * only ever read, and every part is checked before it is believed.
 *
 * The driver numbers what it submits to each channel, and keeps the latest number in the stream.
 * The GPU writes the number of the latest work that it has begun to a counter in host memory, which
 * freezes at a fault. Each kernel also has one of its stream's eight semaphores, whose low bits say
 * that it is running. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum fault_evidence { EVIDENCE_COUNTER, EVIDENCE_MARKERS, EVIDENCE_NONE };

/* What the user has chosen. It falls to EVIDENCE_NONE at the first check that fails. */
extern _Atomic enum fault_evidence fault_evidence;

struct ticket {
    uintptr_t channel;
    uint64_t number;
};

/* Where a stream keeps these for its latest work. Never NULL, so that reading needs no test. */
struct progress_source {
    const struct ticket *ticket;
    const uintptr_t *semaphore;
};

extern const struct progress_source no_progress_source;

/* `stream` is a CUstream, and `context` a CUcontext. */
struct progress_source progress_source_of(const void *stream, const void *context);

/* After a copy or a graph, the same words hold pointers. */
static inline bool ticket_has_number(struct ticket ticket)
{
    return ticket.number && !(ticket.number >> 40);
}

/* NULL where the ticket is none. Slow at the first sight of a channel. */
const volatile uint32_t *progress_counter_of(struct ticket ticket);

/* Where a call ends with a copy, its number is a pointer. No queue is that long. */
static inline bool ticket_is_plausible(struct ticket ticket, uint32_t counter)
{
    return (int32_t)((uint32_t)ticket.number - counter) < 1 << 20;
}

static inline bool ticket_has_begun(struct ticket ticket, uint32_t counter)
{
    return (int32_t)(counter - (uint32_t)ticket.number) >= 0;
}

/* For work that a synchronization has shown to be finished. `counter` keeps its channel's. */
struct known_counter {
    uintptr_t channel;
    const volatile uint32_t *address;
};

void progress_check_finished(struct ticket ticket, struct known_counter *counter);

/* Whether a counter has passed that check. */
bool progress_is_proved(void);

/* A stream's semaphores lie together. */
enum { SEMAPHORES_IN_STREAM = 8, SEMAPHORE_BYTES = 8, MOST_RUNNING = 64 };

static inline bool semaphores_share_stream(uintptr_t one, uintptr_t other)
{
    return (one ^ other) < (uintptr_t)SEMAPHORES_IN_STREAM * SEMAPHORE_BYTES;
}

/* Whether this can be a kernel's semaphore, beside that counter. */
bool is_semaphore(uintptr_t address, const volatile uint32_t *counter);

/* Lists the running ones in the pool of this one, and returns how many there are, or -1. */
int running_semaphores(uintptr_t any, uintptr_t running[MOST_RUNNING]);
