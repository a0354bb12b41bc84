/* The program's signal handlers can interrupt cuwhy and never return: an interpreter calls
 * siglongjmp on Ctrl-C or a timeout.
 *
 * Blocking signals does not help. The kernel would deliver them to another thread, such as one of
 * the driver's, and the handler would jump from there. So cuwhy cleans up after a longjmp, and
 * blocks signals only where it cannot clean up. */
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef void action(void *argument);

/* Runs `work` and then `cleanup` (which may be NULL), even if a longjmp leaves `work`; any locks
 * that `work` holds are then abandoned. Call it on the thread's own stack, because glibc compares
 * stack addresses to decide which frames a longjmp leaves. */
void with_cleanup(action *work, action *cleanup, void *argument);
bool is_inside_with_cleanup(void);

enum signal_kinds {
    /* What garbage collectors send a thread to stop it and scan its stack. */
    SUSPEND_SIGNALS = 1,
    /* All other signals, except synchronous ones such as SIGSEGV, which cannot be deferred. */
    INTERRUPT_SIGNALS = 2,
};

void signals_block(unsigned kinds, sigset_t *before);
void signals_restore(const sigset_t *before);
