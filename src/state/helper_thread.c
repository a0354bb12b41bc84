#include "state/helper_thread.h"

#include "loader/driver.h"
#include "loader/libc.h"
#include "state/guard.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

/* Freed by whichever thread finds that the other has claimed it, or by the caller after a join. */
struct job {
    action *work;
    void *argument;
    CUcontext context;
    atomic_flag claimed;
    sem_t has_begun;
    bool ran;
};

static void work_in_context(void *argument)
{
    struct job *job = argument;
    DRIVER(cuCtxSetCurrent, job->context);
    job->work(job->argument);
    job->ran = true;
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    /* This waits for the loader's lock. */
    NEXT(dladdr)(job, &(Dl_info){0});
    if (atomic_flag_test_and_set(&job->claimed)) {
        free(job);
        return NULL;
    }
    sem_post(&job->has_begun);
    struct thread *thread = thread_register();
    if (thread)
        run_with_driver(thread, work_in_context, job);
    return NULL;
}

static bool start(pthread_t *thread, struct job *job)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run_job, job) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* A caller inside a constructor holds the loader's lock, so the helper would wait forever. The
 * caller then does the work itself, which loses nothing: its dlopen resets dlerror anyway. */
static bool helper_takes(struct job *job)
{
    enum { SECONDS_TO_BEGIN = 2 };
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += SECONDS_TO_BEGIN;
    while (sem_timedwait(&job->has_begun, &deadline) != 0 && errno == EINTR)
        ;
    return atomic_flag_test_and_set(&job->claimed);
}

void run_on_helper_thread(action *work, void *argument)
{
    pthread_t thread;
    bool ran = false;
    struct job *job = malloc(sizeof *job);
    if (job) {
        *job = (struct job){.work = work, .argument = argument, .claimed = ATOMIC_FLAG_INIT};
        DRIVER(cuCtxGetCurrent, &job->context);
        sem_init(&job->has_begun, 0, 0);
    }
    if (!job || !start(&thread, job)) {
        free(job);
    } else if (helper_takes(job)) {
        pthread_join(thread, NULL);
        ran = job->ran;
        free(job);
    } else {
        pthread_detach(thread);
    }
    if (!ran)
        work(argument);
}
