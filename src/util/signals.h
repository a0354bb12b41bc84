/* The program's signal handlers run in the middle of cuwhy's work, and may never return to it: an
 * interpreter leaves a loop with siglongjmp at Ctrl-C or a timeout.
 *
 * Blocking signals meanwhile is no cure. The kernel would give them to another thread, such as one
 * of the driver's, and the handler would jump from there. So cuwhy cleans up after a jump instead,
 * and blocks signals only where it cannot. */
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef void action(void *argument);

/* Runs `work`, and then `cleanup` if there is one, also where a longjmp leaves the work. The locks
 * that the work then holds are abandoned. Call it on the thread's own stack: glibc decides what a
 * jump leaves by comparing addresses. */
void with_cleanup(action *work, action *cleanup, void *argument);
bool is_inside_with_cleanup(void);

enum signal_kinds {
    /* What garbage collectors send a thread to stop it and scan its stack. */
    SUSPEND_SIGNALS = 1,
    /* All others but those of faults, which cannot wait. */
    INTERRUPT_SIGNALS = 2,
};

/* Adds to the calling thread's mask. `before` is for signals_restore. */
void signals_block(unsigned kinds, sigset_t *before);
void signals_restore(const sigset_t *before);
