/* A mutex that recovers when its holder disappears. A pthread mutex would stay locked forever in a
 * forked child, or after a signal handler has called longjmp. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct lock {
    _Atomic uint64_t holder; /* pid << 32 | thread number; 0 while the lock is free */
    atomic_int waiters;
};

/* Returns false if the last holder never unlocked: the guarded data may be half written. */
bool lock_take(struct lock *lock);
bool lock_try(struct lock *lock);
void lock_release(struct lock *lock);

/* Caches the pid, which saves a getpid for each lock and costs one page. */
void locks_remember_pid(void);

unsigned locks_held(void);
/* Releases all but the calling thread's first `kept` locks, and marks them as abandoned. */
void locks_abandon(unsigned kept);

/* True in a signal handler that has interrupted this thread's own use of the lock. */
bool lock_is_mine(const struct lock *lock);
