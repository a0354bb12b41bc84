#include "loader/fork_guard.h"

#include "util/macros.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Timeouts, in steps: a searching thread may be starved, or waiting for the loader's lock. */
enum { STEP_NS = 50000, STEPS_FOR_FORK = 2000, STEPS_FOR_SEARCHES = 40000 };

static atomic_int searching_threads, forks_under_way, forks_waiting;
static THREAD_LOCAL int depth;
static THREAD_LOCAL bool forking;

/* A raw sleep: nanosleep is a cancellation point, and dlsym is not. */
static void pause_briefly(void)
{
    int saved_errno = errno;
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = STEP_NS}, NULL);
    errno = saved_errno;
}

void fork_guard_enter(void)
{
    if (depth++)
        return;
    searching_threads++;
    for (int step = 0; forks_under_way && !forking && step < STEPS_FOR_FORK;) {
        searching_threads--;
        for (; forks_under_way && step < STEPS_FOR_FORK; step += !forks_waiting)
            pause_briefly();
        searching_threads++;
    }
}

void fork_guard_leave(void)
{
    if (--depth == 0)
        searching_threads--;
}

static void before_fork(void)
{
    forking = true;
    forks_waiting++;
    forks_under_way++;
    for (int step = 0; searching_threads > (depth > 0) && step < STEPS_FOR_SEARCHES; step++)
        pause_briefly();
    forks_waiting--;
}

static void in_parent(void)
{
    forks_under_way--;
    forking = false;
}

static void in_child(void)
{
    searching_threads = depth > 0;
    forks_under_way = forks_waiting = 0;
    forking = false;
}

void fork_guard_install(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}
