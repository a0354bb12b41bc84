/* Runs cuwhy's own work so that the program cannot tell: with errno kept, with no cancellation,
 * and with any wrapped call that it causes being neither counted nor explained. */
#pragma once

#include "state/thread.h"

enum guard_flags {
    /* The work calls the driver. In the default capture mode, a call such as cuMemAlloc would
     * invalidate a capture, even another thread's, so this thread's mode is relaxed meanwhile. */
    ASKS_DRIVER = 1,
    /* The work needs less stack than the library call, so it stays on the caller's stack. */
    ON_CALLERS_STACK = 2,
    /* The program may be aborting, with any lock of its own held. */
    AT_PROCESS_END = 4,
};

void run_guarded(unsigned flags, struct thread *thread, void (*work)(void *), void *argument);

static inline void run_on_private_stack(struct thread *thread, void (*work)(void *), void *argument)
{
    run_guarded(0, thread, work, argument);
}

static inline void run_with_driver(struct thread *thread, void (*work)(void *), void *argument)
{
    run_guarded(ASKS_DRIVER, thread, work, argument);
}
