/* A lock that survives its holder's leaving, by fork or by a jump out of a signal handler. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct lock {
    _Atomic uint64_t holder; /* its pid above a number for its thread; 0 while the lock is free */
    atomic_int waiters;
};

/* False when its last holder never finished, so that what it guards may be half written. */
bool lock_take(struct lock *lock);
/* Does not wait. False where the lock is held. */
bool lock_try(struct lock *lock);
void lock_release(struct lock *lock);

/* Saves each lock a system call, at the price of a page. */
void locks_remember_pid(void);

/* How many locks the calling thread holds. */
unsigned locks_held(void);
/* Gives up all but the first `kept` of them, unfinished. */
void locks_abandon(unsigned kept);
