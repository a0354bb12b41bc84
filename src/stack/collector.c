#include "stack/collector.h"

#include "loader/objects.h"
#include "stack/private_stack.h"
#include "util/macros.h"
#include "util/signals.h"

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

typedef void *collector_call(void *(*work)(void *), void *argument);

struct job {
    action *work;
    void *argument;
    collector_call *do_blocking;
};

static void *run(void *argument)
{
    const struct job *job = argument;
    on_private_stack(SUSPEND_SIGNALS, job->work, job->argument);
    return NULL;
}

static void *run_blocking(void *job)
{
    return ((const struct job *)job)->do_blocking(run, job);
}

/* Runs `work` inside GC_do_blocking, where Boehm GC neither suspends nor waits for the thread. */
static void run_in_gc_do_blocking(const void *is_registered, action *work, void *argument)
{
    /* The program may already be inside GC_do_blocking, which nests only by way of this call. */
    collector_call *with_gc_active = sibling_symbol(is_registered, "GC_call_with_gc_active");
    struct job job = {work, argument, sibling_symbol(is_registered, "GC_do_blocking")};
    sigset_t before;
    /* After a longjmp out of GC_do_blocking, the GC would never suspend this thread again. */
    signals_block(INTERRUPT_SIGNALS, &before);
    with_gc_active(run_blocking, &job);
    signals_restore(&before);
}

/* A statically linked Boehm GC shows only by its SIGPWR handler. The symbols are D's and SBCL's. */
static bool has_collector(void)
{
    struct sigaction power;
    return (sigaction(SIGPWR, NULL, &power) == 0 && power.sa_handler != SIG_DFL &&
            power.sa_handler != SIG_IGN) ||
           loaded_symbol("thread_suspendAll") || loaded_symbol("gc_stop_the_world");
}

static bool callers_stack_is_large(void)
{
    enum { ENOUGH = 1 << 20 };
    static THREAD_LOCAL void *lowest;
    static THREAD_LOCAL size_t size;
    pthread_attr_t attributes;
    if (!size && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    uintptr_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
    return room >= ENOUGH && room < size;
}

void on_large_stack(void (*work)(void *), void *argument)
{
    int (*is_registered)(void) = loaded_symbol("GC_thread_is_registered");
    if (is_registered && is_registered())
        run_in_gc_do_blocking(is_registered, work, argument);
    else if (!has_collector())
        on_private_stack(0, work, argument);
    else if (callers_stack_is_large())
        work(argument);
    else
        on_private_stack(SUSPEND_SIGNALS, work, argument);
}
