/* A garbage collector suspends every thread with a signal and scans its stack, which fails while
 * the thread is on cuwhy's private stack. Blocking the signal can deadlock: the thread may wait for
 * a lock that a suspended thread holds, while the collector waits for it. */
#pragma once

/* Runs `work` on a large stack, in a way that is safe for the program's garbage collector. */
void on_large_stack(void (*work)(void *), void *argument);
