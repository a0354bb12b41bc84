#include "state/thread.h"

#include "util/pages.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

THREAD_LOCAL struct thread *this_thread;
atomic_bool inner_calls_are_seen;

/* Never freed: the state of a thread that has ended goes to the next new one, with its count. */
static _Atomic(struct thread *) threads;
static pthread_key_t ending;
static bool have_key;

static void release(void *thread)
{
    this_thread = NULL;
    ((struct thread *)thread)->taken = false;
}

static void make_key(void)
{
    have_key = pthread_key_create(&ending, release) == 0;
}

struct thread *thread_register(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    struct thread *thread = threads;
    while (thread && atomic_exchange(&thread->taken, true))
        thread = thread->next;
    if (!thread) {
        int saved_errno = errno;
        thread = pages_get(sizeof *thread);
        errno = saved_errno;
        if (!thread)
            return NULL;
        thread->taken = true;
        while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
            ;
    }
    thread->scope = SCOPE_PROGRAM;
    thread->has_finding = false;
    thread_forget_context(thread);
    thread->tid = (int)syscall(SYS_gettid);
    if (have_key)
        pthread_setspecific(ending, thread);
    this_thread = thread;
    return thread;
}

struct thread *threads_first(void)
{
    return threads;
}

uint64_t threads_calls(void)
{
    uint64_t calls = 0;
    for (const struct thread *thread = threads; thread; thread = thread->next)
        calls += thread->calls;
    return calls;
}

void threads_after_fork(void)
{
    for (struct thread *thread = threads; thread; thread = thread->next) {
        thread->calls = 0;
        thread->taken = thread == this_thread;
        thread->has_finding = false;

        thread->tid = getpid();
    }
}
