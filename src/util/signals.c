#include "util/signals.h"

#include "util/lock.h"
#include "util/macros.h"

#include <pthread.h>

/* The old ABI of pthread_cleanup_push, which glibc still exports. longjmp runs the handlers that
 * were registered this way, but not those of the current macro. */
void push_cleanup(struct _pthread_cleanup_buffer *buffer, action *cleanup,
                  void *argument) __asm__("_pthread_cleanup_push");
void pop_cleanup(struct _pthread_cleanup_buffer *buffer,
                 int execute) __asm__("_pthread_cleanup_pop");

static THREAD_LOCAL volatile bool inside;

struct scope {
    action *cleanup;
    void *argument;
    unsigned locks;
    bool was_inside;
};

/* A longjmp during this function runs it again, so every cleanup must be idempotent. */
static void leave(void *argument)
{
    const struct scope *scope = argument;
    locks_abandon(scope->locks);
    if (scope->cleanup)
        scope->cleanup(scope->argument);
    inside = scope->was_inside;
}

void with_cleanup(action *work, action *cleanup, void *argument)
{
    struct scope scope = {cleanup, argument, locks_held(), inside};
    struct _pthread_cleanup_buffer buffer;
    push_cleanup(&buffer, leave, &scope);
    inside = true;
    work(argument);
    if (cleanup)
        cleanup(argument);
    inside = scope.was_inside;
    pop_cleanup(&buffer, false);
}

bool is_inside_with_cleanup(void)
{
    return inside;
}

/* Boehm GC uses SIGPWR and SIGXCPU, Mono and D real-time signals, and older D SIGUSR1 and 2. */
static unsigned kind_of(int signal)
{
    switch (signal) {
    case SIGABRT:
    case SIGBUS:
    case SIGFPE:
    case SIGILL:
    case SIGSEGV:
    case SIGSYS:
    case SIGTRAP:
        return 0;
    case SIGPWR:
    case SIGXCPU:
    case SIGUSR1:
    case SIGUSR2:
        return SUSPEND_SIGNALS;
    default:
        return INTERRUPT_SIGNALS;
    }
}

void signals_block(unsigned kinds, sigset_t *before)
{
    sigset_t set;
    sigemptyset(&set);
    for (int signal = 1; signal <= SIGSYS; signal++)
        if (kind_of(signal) & kinds)
            sigaddset(&set, signal);
    for (int signal = SIGRTMIN; kinds & SUSPEND_SIGNALS && signal <= SIGRTMAX; signal++)
        sigaddset(&set, signal);
    pthread_sigmask(SIG_BLOCK, &set, before);
}

void signals_restore(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}
