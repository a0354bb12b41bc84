#include "output/writer.h"

#include "output/metrics.h"
#include "output/repeats.h"
#include "output/sink.h"
#include "output/trace.h"
#include "util/clock.h"
#include "util/numbers.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* LONGEST_PAUSE bounds how far the trace lags. A thread whose ring is half full wakes the writer,
 * which costs it a system call, so under load the writer shortens its pauses to avoid that. */
enum { SHORTEST_PAUSE = MILLISECOND / 2, LONGEST_PAUSE = 50 * MILLISECOND, GOOD_BATCH = 32 << 10 };

atomic_int writer_state;
static bool disabled;

/* A process lives until its last thread exits, so the writer must not outlive the program's
 * threads. /proc/self/exe becomes unreadable once the main thread has called pthread_exit. */
static bool is_needed(void)
{
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        if (thread->taken)
            return true;
    char unused[1];
    return readlink("/proc/self/exe", unused, sizeof unused) > 0;
}

static void do_round(int64_t *pause)
{
    size_t drained = trace_drain_all();
    bool busy = sink_retry() || drained > GOOD_BATCH;
    metrics_write_if_due();
    repeats_log_if_due();
    *pause = busy ? most(*pause / 4, SHORTEST_PAUSE) : least(*pause + *pause / 4, LONGEST_PAUSE);
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "cuwhy");
    for (int64_t pause = SHORTEST_PAUSE; is_needed();) {
        do_round(&pause);
        writer_state = WRITER_ASLEEP;
        syscall(SYS_futex, &writer_state, FUTEX_WAIT_PRIVATE, WRITER_ASLEEP,
                &(struct timespec){.tv_nsec = pause});
        writer_state = WRITER_AWAKE;
    }
    writer_state = WRITER_ABSENT;
    trace_drain_all();
    metrics_write();
    return unused;
}

/* If pthread_create fails, there is no retry: each thread then drains its own ring when it
 * fills. */
static void start(void)
{
    enum { LEAST_STACK = 1 << 20 };
    sigset_t all, before;
    pthread_attr_t attributes;
    pthread_t thread;
    size_t stack = 0;
    /* By default a thread's stack is as small as `ulimit -s` says. */
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &stack);
    pthread_attr_setstacksize(&attributes, stack + LEAST_STACK);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, &attributes, work, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

void writer_wake(void)
{
    int state = writer_state;
    if (state == WRITER_AWAKE ||
        !atomic_compare_exchange_strong(&writer_state, &state, WRITER_AWAKE))
        return;
    if (state == WRITER_ABSENT && !disabled)
        start();
    else
        syscall(SYS_futex, &writer_state, FUTEX_WAKE_PRIVATE, 1);
}

void writer_forgo(void)
{
    disabled = true;
}

void writer_after_fork(void)
{
    writer_state = WRITER_ABSENT;
}
