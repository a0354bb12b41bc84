#include "output/trace.h"

#include "api/enums.h"
#include "output/fields.h"
#include "output/sink.h"
#include "output/trace_ring.h"
#include "util/lock.h"
#include "util/numbers.h"
#include "util/pages.h"

/* A short program needs no thread, and loses nothing to _exit or a signal. */
enum { WRITTEN_AT_ONCE = 1000 };
enum { BATCH_BYTES = 128 << 10 };

unsigned trace_sampling = 1;
_Atomic int64_t traces_to_write_at_once = WRITTEN_AT_ONCE;

static struct lock lock;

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

static void add_record(struct text *json, struct entry *entry, const char *phase)
{
    const struct traced *traced = &entry->traced;
    struct call call = {
        .function = entry->function, .frame = entry->frame, .status = traced->status};
    fields_begin_at(json, "call", traced->ended, phase);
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
    json_signed(json, "duration_ns", most(traced->ended - traced->began, 0));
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

    for (size_t at = start; at < end;) {
        struct text batch = text_in(storage, sizeof storage, false);
        for (; at < end && batch.length < BATCH_BYTES; at += entry_at(ring, at)->size)
            add_record(&batch, entry_at(ring, at), ring->phase.label);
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
    traces_to_write_at_once = INT64_MAX;
    trace_drain_all();
}

void trace_after_fork(void)
{
    traces_to_write_at_once = most(traces_to_write_at_once, WRITTEN_AT_ONCE);
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        struct trace_ring *ring = thread->trace_ring;
        if (ring)
            pages_free(ring, sizeof *ring);
        thread->trace_ring = NULL;
    }
}
