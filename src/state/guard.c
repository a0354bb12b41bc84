#include "state/guard.h"

#include "loader/driver.h"
#include "stack/collector.h"
#include "stack/private_stack.h"
#include "util/signals.h"

#include <errno.h>
#include <pthread.h>

struct job {
    unsigned flags;
    struct thread *thread;
    action *work;
    void *argument;

    /* Restored afterwards. */
    enum scope scope;
    int cancel_state;
    CUstreamCaptureMode capture_mode;
};

enum { UNCHANGED = -1 };

static void work_relaxed(void *argument)
{
    struct job *job = argument;
    if (job->flags & ASKS_DRIVER)
        job->capture_mode = capture_relax();
    job->work(job->argument);
}

static void begin(void *argument)
{
    struct job *job = argument;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &job->cancel_state);
    job->thread->scope = SCOPE_CUWHY;
    if (job->flags & ON_CALLERS_STACK)
        work_relaxed(job);
    else if (job->flags & AT_PROCESS_END)
        on_private_stack(SUSPEND_SIGNALS, work_relaxed, job);
    else
        on_large_stack(work_relaxed, job);
}

static void end(void *argument)
{
    const struct job *job = argument;
    capture_restore(job->capture_mode);
    job->thread->scope = job->scope;
    if (job->cancel_state != UNCHANGED)
        pthread_setcancelstate(job->cancel_state, NULL);
}

void run_guarded(unsigned flags, struct thread *thread, void (*work)(void *), void *argument)
{
    int saved_errno = errno;
    with_cleanup(begin, end,
                 &(struct job){flags, thread, work, argument, thread->scope, UNCHANGED,
                               CU_STREAM_CAPTURE_MODE_RELAXED});
    errno = saved_errno;
}
