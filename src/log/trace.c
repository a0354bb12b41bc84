#include "log/trace.h"

#include "api/enums.h"
#include "base/lock.h"
#include "base/pages.h"
#include "log/fields.h"
#include "log/sink.h"
#include "log/tick_clock.h"
#include "state/phase.h"

#include <stddef.h>

/* A short program needs no thread, and loses nothing to _exit or a signal. */
enum { WRITTEN_AT_ONCE = 1000 };
enum { RING_BYTES = 192 << 10, BATCH_BYTES = 128 << 10, CACHE_LINE = 64 };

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

static size_t frame_offset(const struct traced *traced)
{
    return traced->has_shape || traced->has_launch ? sizeof(struct entry) : BRIEF_ENTRY;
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

HOT_DATA unsigned trace_sampling = 1;

static struct lock lock;
static HOT_DATA atomic_int to_write_at_once = WRITTEN_AT_ONCE;
static HOT_DATA atomic_bool finished;

static inline void prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    /* The builtin asks only to read, unless the whole build is for a processor that has this. */
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

static struct entry *entry_at(struct trace_ring *ring, size_t position)
{
    return (struct entry *)(ring->bytes + position % RING_BYTES);
}

HOT bool trace_push(struct thread *thread, const struct call *call, const struct traced *traced,
                    enum trace_need *need)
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
    char *frame = (char *)entry + frame_at;
    memcpy(frame, call->frame + FRAME_FLOATS, REGISTER_BYTES);
    if (stack_words)
        memcpy(frame + REGISTER_BYTES, call->frame + FRAME_STACK,
               stack_words * sizeof *call->frame);
    atomic_store_explicit(&ring->head, head + size, memory_order_release);
    for (size_t ahead = 0; ahead < size; ahead += CACHE_LINE)
        prefetch_to_write((char *)entry + PREFETCH_DISTANCE + ahead);
    if (UNLIKELY(finished || (to_write_at_once > 0 && to_write_at_once-- > 0)))
        *need = TRACE_NEEDS_DRAINING;
    return true;
}

void trace_make_room(struct thread *thread)
{
    fields_identify();
    sink_name_log();
    trace_drain(thread);
    if (!thread->trace_ring)
        thread->trace_ring = pages_get(sizeof(struct trace_ring));
    struct trace_ring *ring = thread->trace_ring;
    if (!ring)
        return;
    lock_take(&lock);
    phase_read(&ring->phase);
    lock_release(&lock);
}

static void add_shape(struct text *json, const struct matmul_shape *shape)
{
    json_open(json, "shape", '{');
    json_signed(json, "m", shape->m);
    json_signed(json, "n", shape->n);
    json_signed(json, "k", shape->k);
    json_signed(json, "batch", shape->batch);
    field_of_enum(json, "type", enum_cudaDataType_t, shape->type);
    json_signed(json, "lda", shape->lda);
    json_signed(json, "ldb", shape->ldb);
    json_signed(json, "ldc", shape->ldc);
    json_close(json, '}');
}

static void add_record(struct text *json, struct entry *entry, const char *phase,
                       const struct tick_clock *clock)
{
    const struct traced *traced = &entry->traced;
    struct call call = {.function = entry->function,
                        .frame = (uint64_t *)((char *)entry + frame_offset(traced)) - FRAME_FLOATS,
                        .status = traced->status};
    fields_begin_at(json, "call", tick_clock_time(clock, traced->ended), phase);
    json_signed(json, "tid", entry->tid);
    fields_of_call(json, &call);
    fields_of_status(json, &call);
    if (traced->captured)
        json_bool(json, "captured", true);
    if (traced->kernel)
        text_bytes(json, traced->kernel->json, traced->kernel->length);
    if (traced->has_launch)
        fields_of_launch(json, &traced->launch);
    if (traced->has_shape)
        add_shape(json, &traced->shape);
    json_signed(json, "duration_ns", tick_clock_between(clock, traced->began, traced->ended));
    if (traced->flops >= 0x1p63)
        json_real(json, "flops", traced->flops, 17);
    else if (traced->flops > 0)
        json_signed(json, "flops", (int64_t)traced->flops);
    if (trace_sampling > 1)
        json_unsigned(json, "sampled", trace_sampling);
    fields_end(json);
}

size_t trace_drain(struct thread *thread)
{
    static char storage[BATCH_BYTES + BATCH_BYTES / 2];
    struct trace_ring *ring = thread->trace_ring;
    if (!ring || ring->head == ring->tail)
        return 0;
    lock_take(&lock);
    size_t start = ring->tail, end = ring->head;
    struct tick_clock clock = tick_clock_now();
    for (size_t at = start; at < end;) {
        struct text batch = text_in(storage, sizeof storage, false);
        for (; at < end && batch.length < BATCH_BYTES; at += entry_at(ring, at)->size)
            add_record(&batch, entry_at(ring, at), ring->phase.label, &clock);
        sink_log(&batch, RECORD_TRACE);
        text_free(&batch);
        /* Only now, so that an empty ring means that its records are in the log. */
        ring->tail = at;
    }
    lock_release(&lock);
    return end - start;
}

size_t trace_drain_all(void)
{
    size_t bytes = 0;
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        bytes += trace_drain(thread);
    return bytes;
}

void trace_finish(void)
{
    finished = true;
    trace_drain_all();
}

void trace_after_fork(void)
{
    to_write_at_once = WRITTEN_AT_ONCE;
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        struct trace_ring *ring = thread->trace_ring;
        if (ring)
            pages_free(ring, sizeof *ring);
        thread->trace_ring = NULL;
    }
}
