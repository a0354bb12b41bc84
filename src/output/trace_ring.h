/* A thread's ring of traced calls, and how it adds one. Inline, as each traced call pays for
 * the code that it touches. */
#pragma once

#include "api/flops.h"
#include "api/launch.h"
#include "output/kernel_fields.h"
#include "state/phase.h"

#include <stddef.h>
#include <string.h>

enum { RING_BYTES = 192 << 10, CACHE_LINE = 64 };

struct traced {
    uint64_t began, ended; /* by processor_time */
    double flops;
    const struct kernel_fields *kernel;
    int status;
    bool captured, has_shape, has_launch;
    union {
        struct matmul_shape shape;
        struct launch launch;
    };
};

/* What a call has none of is left out, as each line written here must come back from the writer's
 * core: its frame follows `traced`, or takes the place of the union in it. */
struct entry {
    uint32_t size;
    int32_t tid;
    const struct function *function;
    struct traced traced;
};

enum {
    LARGEST_ENTRY = sizeof(struct entry) + FRAME_LIMIT * sizeof(uint64_t),
    BRIEF_ENTRY = offsetof(struct entry, traced.shape),
    REGISTER_BYTES = (FRAME_STACK - FRAME_FLOATS) * sizeof(uint64_t),
    PREFETCH_DISTANCE = 8 * CACHE_LINE,
};

static inline size_t frame_offset(const struct traced *traced)
{
    return traced->has_shape || traced->has_launch ? sizeof(struct entry) : BRIEF_ENTRY;
}

/* Only its words from FRAME_FLOATS on are there. */
static inline uint64_t *entry_frame(struct entry *entry, size_t offset)
{
    return (uint64_t *)((char *)entry + offset) - FRAME_FLOATS;
}

/* An entry that starts near the end runs on into the spare bytes, and does not wrap. A ring holds
 * entries of one phase: it is drained before that changes. */
struct trace_ring {
    _Alignas(CACHE_LINE) atomic_size_t head;
    size_t known_tail;
    struct phase phase;
    _Alignas(CACHE_LINE) atomic_size_t tail;
    _Alignas(CACHE_LINE) char bytes[RING_BYTES + LARGEST_ENTRY];
};

enum trace_need { TRACE_NEEDS_NOTHING, TRACE_NEEDS_WRITER, TRACE_NEEDS_DRAINING };

extern _Atomic int64_t traces_to_write_at_once;

static inline void prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    /* The builtin asks only to read, unless the whole build is for a processor that has this. */
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

static inline struct entry *entry_at(struct trace_ring *ring, size_t position)
{
    return (struct entry *)(ring->bytes + position % RING_BYTES);
}

/* Takes no lock and makes no system call. False where the ring is missing or full, or the phase has
 * changed. */
static inline bool trace_push(struct thread *thread, const struct call *call,
                              const struct traced *traced, enum trace_need *need)
{
    struct trace_ring *ring = thread->trace_ring;
    if (UNLIKELY(!ring || phase_is_stale(&ring->phase)))
        return false;
    size_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    size_t stack_words = call->function->stack_words, frame_at = frame_offset(traced);
    size_t size = frame_at + REGISTER_BYTES + stack_words * sizeof *call->frame;
    *need = TRACE_NEEDS_NOTHING;
    /* The tail is the writer's cache line, so it is read only when it may matter. */
    if (UNLIKELY(head + size - ring->known_tail > RING_BYTES / 2)) {
        ring->known_tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
        if (head + size - ring->known_tail > RING_BYTES)
            return false;
        if (head + size - ring->known_tail > RING_BYTES / 2)
            *need = TRACE_NEEDS_WRITER;
    }
    struct entry *entry = entry_at(ring, head);
    entry->size = (uint32_t)size;
    entry->tid = thread->tid;
    entry->function = call->function;
    if (frame_at == BRIEF_ENTRY)
        memcpy(&entry->traced, traced, offsetof(struct traced, shape));
    else
        entry->traced = *traced;
    uint64_t *frame = entry_frame(entry, frame_at);
    memcpy(frame + FRAME_FLOATS, call->frame + FRAME_FLOATS, REGISTER_BYTES);
    /* For so few words, the string instruction that a memcpy becomes is slow to start. */
    for (size_t word = FRAME_STACK; word < FRAME_STACK + stack_words; word++)
        frame[word] = call->frame[word];
    atomic_store_explicit(&ring->head, head + size, memory_order_release);
    for (size_t ahead = 0; ahead < size; ahead += CACHE_LINE)
        prefetch_to_write((char *)entry + PREFETCH_DISTANCE + ahead);
    if (UNLIKELY(traces_to_write_at_once > 0 && traces_to_write_at_once-- > 0))
        *need = TRACE_NEEDS_DRAINING;
    return true;
}
