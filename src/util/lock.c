#include "util/lock.h"

#include "util/macros.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* No process has pid 0, so the next thread takes the lock over, as it would after a fork. */
enum { ABANDONED = UINT32_MAX };
enum { NESTING_LIMIT = 16 };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the futex is the holder's low half");

/* A signal can arrive between any two instructions, so a thread lists a lock before it takes it and
 * unlists it after releasing it. `holder` then shows whether the thread really has it. */
static THREAD_LOCAL struct lock *volatile held[NESTING_LIMIT];
static THREAD_LOCAL volatile unsigned held_count;

/* On a page that the kernel clears in the child of any kind of fork, or NULL. */
static _Atomic uint32_t *remembered_pid;

void locks_remember_pid(void)
{
    int saved_errno = errno;
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED && madvise(page, 1, MADV_WIPEONFORK) == 0)
        remembered_pid = page;
    errno = saved_errno;
}

static uint32_t current_pid(void)
{
    if (!remembered_pid)
        return (uint32_t)getpid();
    if (!*remembered_pid)
        atomic_compare_exchange_strong(remembered_pid, &(uint32_t){0}, (uint32_t)getpid());
    return *remembered_pid;
}

static uint64_t holder_id(void)
{
    static atomic_uint threads;
    static THREAD_LOCAL uint32_t number;
    if (!number)
        number = threads++ % INT32_MAX + 1;
    return (uint64_t)current_pid() << 32 | number;
}

static void add_to_held(struct lock *lock)
{
    if (held_count < NESTING_LIMIT) {
        held[held_count] = lock;
        held_count++;
    }
}

/* Locks need not be released in the order in which they were taken. */
static void remove_from_held(const struct lock *lock)
{
    unsigned at = held_count;
    while (at && held[at - 1] != lock)
        at--;
    if (!at)
        return;
    for (; at < held_count; at++)
        held[at - 1] = held[at];
    held_count--;
}

/* Takes a lock that is free, or held by another pid. Stores the previous holder in `seen`. */
static bool try_acquire(struct lock *lock, uint64_t self, uint64_t *seen)
{
    for (*seen = 0; !atomic_compare_exchange_strong(&lock->holder, seen, self);)
        if (*seen >> 32 == self >> 32)
            return false;
    return true;
}

bool lock_take(struct lock *lock)
{
    int saved_errno = errno;
    uint64_t self = holder_id(), seen;
    add_to_held(lock);
    while (!try_acquire(lock, self, &seen)) {
        lock->waiters++;
        syscall(SYS_futex, &lock->holder, FUTEX_WAIT_PRIVATE, (uint32_t)seen, NULL);
        lock->waiters--;
    }
    errno = saved_errno;
    return seen == 0;
}

bool lock_try(struct lock *lock)
{
    uint64_t seen;
    add_to_held(lock);
    bool taken = try_acquire(lock, holder_id(), &seen);
    if (!taken)
        remove_from_held(lock);
    return taken;
}

static void wake_waiter(struct lock *lock)
{
    if (lock->waiters)
        syscall(SYS_futex, &lock->holder, FUTEX_WAKE_PRIVATE, 1);
}

void lock_release(struct lock *lock)
{
    lock->holder = 0;
    wake_waiter(lock);
    remove_from_held(lock);
}

unsigned locks_held(void)
{
    return held_count;
}

void locks_abandon(unsigned kept)
{
    for (; held_count > kept; held_count--) {
        struct lock *lock = held[held_count - 1];
        atomic_compare_exchange_strong(&lock->holder, &(uint64_t){holder_id()}, ABANDONED);
        wake_waiter(lock);
    }
}

bool lock_is_mine(const struct lock *lock)
{
    return held_count && lock->holder == holder_id();
}
