// With STANDIN_PROGRESS, the structures in which driver 580 and the GPU record a stream's progress.
// A fault then surfaces only at cuCtxSynchronize, so that launches can queue behind it. The values:
//   sound     all of it
//   counter   no semaphores, as cuwhy sees driver 595
//   lagging   a counter that is one behind
//   frozen    a counter that never moves
//   moved     every pointer in the stream is wild
//   stranger  a kernel of another stream is running too
#include "driver.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(offsetof(struct CUctx_st, legacy_progress) == 0x68, "as in the real driver");

struct progress {
    uintptr_t words[0x400 / 8], latest_work[12], descriptor[12];
    uintptr_t channel[0xa000 / 8], counter_record[4];
    uint32_t *counter, *semaphores, submitted;
};

static bool mode_is(const char *name)
{
    const char *mode = getenv("STANDIN_PROGRESS");
    return mode && strcmp(mode, name) == 0;
}

static struct progress *new_progress(void)
{
    static uint32_t *mapping;
    static size_t made;
    if (!mapping)
        mapping = memset(aligned_alloc(2 << 20, 2 << 20), 0, 2 << 20);
    struct progress *progress = calloc(1, sizeof *progress);
    made++;
    progress->counter = mapping + 0x10000 / 4 - 4 * made;
    progress->semaphores = mapping + 0x30000 / 4 + 16 * made;
    mapping[0x30000 / 4 + 1] = mode_is("stranger");
    for (int i = 1; i < 4; i++)
        progress->counter_record[i] = (uintptr_t)progress->counter;
    progress->channel[0x9430 / 8] = (uintptr_t)progress->counter_record;
    progress->latest_work[3] = (uintptr_t)&progress->latest_work[5];
    progress->latest_work[8] = (uintptr_t)progress->channel;
    progress->words[(mode_is("counter") ? 0x2f8 : 0x268) / 8] = (uintptr_t)progress->latest_work;
    progress->words[0x3e0 / 8] = (uintptr_t)progress->descriptor;
    if (mode_is("moved"))
        memset(progress->words, 0x58, sizeof progress->words);
    return progress;
}

void count_launch(CUstream stream)
{
    static int enabled = -1;
    if (enabled < 0)
        enabled = getenv("STANDIN_PROGRESS") != NULL;
    if (!enabled || stream->capture_id)
        return;
    CUcontext context = stream->context;
    struct progress **link =
        is_legacy_stream(stream) ? &context->legacy_progress : &stream->handle.progress;
    struct progress *progress = *link = *link ? *link : new_progress();
    uint32_t number = ++progress->submitted,
             *semaphore = progress->semaphores + (size_t)number % 8 * 2 + 1;
    progress->latest_work[9] = number;
    progress->descriptor[0x50 / 8] = (uintptr_t)semaphore;
    if (!context->unseen_fault) {
        *progress->counter = mode_is("frozen") ? 0 : number - mode_is("lagging");
        *semaphore = number / 8 * 4 + (context->fault ? 1 : 2);
        context->unseen_fault = context->fault;
    }
    context->fault = CUDA_SUCCESS;
}

void surface_fault(CUcontext context)
{

    fault_context(context, context->unseen_fault);
    context->unseen_fault = CUDA_SUCCESS;
}
