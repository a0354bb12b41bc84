/* --fault-evidence=markers: a documented way to tell which launch faulted, at a cost for each. */
#include "state/markers.h"

#include "pipeline/hooks.h"
#include "state/capture.h"
#include "state/guard.h"
#include "state/stream.h"

static void add_marker(void *argument)
{
    const struct interception *it = argument;
    struct work_queue *queue = it->thread->last_queue.queue;
    void *stream;
    if (queue->owner && call_stream(&it->call, &stream) && !stream_is_off_limits(stream))
        marker_follow_work(queue, stream);
    else if (!queue->first_unmarked && !capture_is_under_way())
        queue->first_unmarked = queue->count;
}

static unsigned wants(const struct function *function)
{
    return fault_evidence == EVIDENCE_MARKERS && role_uses_gpu(function->role) ? IN_PROGRAM : 0;
}

static void after(struct interception *it)
{
    if (!it->call.status || it->thread->nested.launches)
        run_with_driver(it->thread, add_marker, it);
}

const struct hook marker_hook = {.wants = wants, .after = after};
