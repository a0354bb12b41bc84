#include "state/recent.h"

#include "util/numbers.h"
#include "util/ticks.h"

/* Reading the processor's counter costs more than the rest of a call, and mostly one thread at a
 * time gives the GPU work. That one is solo: its calls all bear the time at which it became so,
 * until another's call ends that. Threads that call at once read the counter, and try to go solo
 * too seldom to contend. */
enum { TICKS_BETWEEN_SOLOS = 1 << 20 };

static _Alignas(64) struct {
    _Atomic(struct thread *) thread;
    _Atomic uint64_t began;
} solo;

static void keep(struct thread *thread, struct recent_slot *slot, uint64_t time)
{
    slot->time = time;
    atomic_thread_fence(memory_order_release);
    thread->recent_count++;
}

static void hand_solo_to(struct thread *next)
{
    struct thread *former = atomic_exchange(&solo.thread, next);
    if (former && former != next)
        former->solo_since = 0;
}

/* Its time is read afterwards, so that it is later than any call that did not see the solo. */
static void go_solo(struct thread *thread, uint64_t now)
{
    thread->solo_since = solo.began = now;
    hand_solo_to(thread);
    atomic_compare_exchange_strong(&thread->solo_since, &now, processor_time());
}

void recent_keep_in_company(struct thread *thread, struct recent_slot *slot)
{
    uint64_t now = processor_time();
    if (UNLIKELY((int64_t)(now - solo.began) > TICKS_BETWEEN_SOLOS))
        go_solo(thread, now);
    else if (UNLIKELY(solo.thread))
        hand_solo_to(NULL);
    keep(thread, slot, now);
}

void recent_note(struct thread *thread, const struct call *call, void *stream)
{
    size_t index = thread->recent_count % RECENT_SLOTS;
    struct recent_slot *slot = &thread->recent[index];
    slot->function = call->function;
    if (call->role == ROLE_LAUNCH) {
        slot->kernel = thread_launched_kernel(thread, call);
        slot->stream = stream;
    } else {
        slot->real = call->real;
        slot->device_mode_handle = thread->device_mode_handle;
        memcpy(thread->recent_frames[index], call->frame, frame_bytes(call->function));
    }
    uint64_t solo_since = thread->solo_since;
    if (solo_since)
        keep(thread, slot, solo_since);
    else
        recent_keep_in_company(thread, slot);
}

/* False where its thread has moved on meanwhile, and may have written over it. */
static bool copy_call(const struct thread *thread, uint64_t number, struct recent_call *copy)
{
    struct recent_slot slot = thread->recent[number % RECENT_SLOTS];
    *copy = (struct recent_call){.time = slot.time,
                                 .before_wait = number < thread->last_wait.recent_count,
                                 .before_any_wait =
                                     (int32_t)((uint32_t)number - thread->count_at_any_wait) < 0,
                                 .waited_stream = thread->last_wait.stream};
    memcpy(copy->saved.frame, thread->recent_frames[number % RECENT_SLOTS],
           sizeof copy->saved.frame);
    atomic_thread_fence(memory_order_acquire);
    if (!slot.function || thread->recent_count - number - 1 >= RECENT_LIMIT)
        return false;
    struct call *call = &copy->saved.call;
    *call = (struct call){.function = slot.function, .role = slot.function->role};
    if (call->role != ROLE_LAUNCH) {
        call->real = slot.real;
        copy->device_mode_handle = slot.device_mode_handle;
        return true;
    }
    const struct parameter *stream = call_parameter(call, "stream hStream");
    memset(copy->saved.frame, 0, sizeof copy->saved.frame);
    if (stream)
        copy->saved.frame[stream->word] = (uintptr_t)slot.stream;
    copy->kernel = slot.kernel;
    return true;
}

/* A thread's calls come in order, and many may bear one time. */
static void insert(struct recent_call *calls, unsigned *count, unsigned limit,
                   const struct recent_call *call)
{
    unsigned at = *count;
    while (at > 0 && calls[at - 1].time <= call->time)
        at--;
    if (at == limit)
        return;
    *count += *count < limit;
    memmove(calls + at + 1, calls + at, (*count - 1 - at) * sizeof *calls);
    calls[at] = *call;
}

unsigned recent_gather(struct recent_call *calls, unsigned limit)
{
    unsigned count = 0;
    struct recent_call call;
    for (const struct thread *thread = threads_first(); thread; thread = thread->next) {
        int64_t end = (int64_t)thread->recent_count;
        for (int64_t number = most(end - RECENT_LIMIT, 0); number < end; number++)
            if (copy_call(thread, (uint64_t)number, &call))
                insert(calls, &count, limit, &call);
    }
    for (unsigned i = 0; i < count; i++)
        calls[i].saved.call.frame = calls[i].saved.frame;
    return count;
}
