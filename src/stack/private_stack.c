#include "stack/private_stack.h"

#include "util/clock.h"
#include "util/macros.h"
#include "util/signals.h"

#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* syscall() reads a word above its caller's frame, and may be the work's tail call. */
enum { STACK_SIZE = 4 << 20, GUARD_SIZE = 64 << 10, HEADROOM = 64 };

void switch_stack(void *argument, void (*work)(void *), void *top);

static _Atomic(char *) spare_stacks[16];
static bool single_use;

/* The stack to use when mmap fails. Its owner is a pid, so that a forked child can take it over. */
static _Alignas(4096) char reserve[1 << 20];
static atomic_int reserve_owner;

static char *take_stack(void)
{
    for (size_t i = 0; i < COUNT(spare_stacks); i++) {
        char *stack = spare_stacks[i] ? atomic_exchange(&spare_stacks[i], NULL) : NULL;
        if (stack)
            return stack;
    }
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return NULL;
    mprotect(stack, GUARD_SIZE, PROT_NONE);
    return stack;
}

static void return_stack(char *stack)
{
    for (size_t i = 0; i < COUNT(spare_stacks) && !single_use; i++)
        if (atomic_compare_exchange_strong(&spare_stacks[i], &(char *){NULL}, stack))
            return;
    munmap(stack, STACK_SIZE);
}

void private_stacks_never_reuse(void)
{
    single_use = true;
}

/* The wait times out, because the reserve's owner may itself be waiting for this thread. */
static COLD bool run_on_reserve(void (*work)(void *), void *argument)
{
    int self = getpid();
    int64_t deadline = time_running() + 5L * SECOND;
    while (atomic_exchange(&reserve_owner, self) == self) {
        if (time_running() > deadline)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND / 10}, NULL);
    }
    mprotect(reserve, GUARD_SIZE, PROT_NONE);
    switch_stack(argument, work, reserve + sizeof reserve - HEADROOM);
    mprotect(reserve, GUARD_SIZE, PROT_READ | PROT_WRITE);
    reserve_owner = 0;
    return true;
}

/* A stack that a longjmp left. The handler was still running on it, so the next call frees it. */
static THREAD_LOCAL char *abandoned;

struct run {
    unsigned signals;
    action *work;
    void *argument;
    char *stack;
    bool done, mask_changed;
    sigset_t mask;
};

/* The kernel prefers the main thread for a process-directed signal, so any other thread can block
 * all signals without changing which thread receives them. */
static unsigned signals_to_block(unsigned asked)
{
    return syscall(SYS_gettid) == getpid() ? asked : SUSPEND_SIGNALS | INTERRUPT_SIGNALS;
}

static void switch_and_run(void *argument)
{
    struct run *run = argument;
    signals_block(signals_to_block(run->signals), &run->mask);
    run->mask_changed = true;
    char *stack = run->stack = take_stack();
    if (!stack) {
        run->done = run_on_reserve(run->work, run->argument);
        return;
    }
    switch_stack(run->argument, run->work, stack + STACK_SIZE - HEADROOM);
    run->done = true;
    run->stack = NULL;
    return_stack(stack);
}

static void clean_up(void *argument)
{
    struct run *run = argument;
    if (run->stack)
        abandoned = run->stack;
    if (run->mask_changed)
        signals_restore(&run->mask);
}

bool on_private_stack(unsigned signals, void (*work)(void *), void *argument)
{
    if ((uintptr_t)__builtin_frame_address(0) - (uintptr_t)reserve < sizeof reserve) {
        work(argument);
        return true;
    }
    char *left = abandoned;
    abandoned = NULL;
    if (left)
        return_stack(left);

    struct run run = {.signals = signals, .work = work, .argument = argument};
    with_cleanup(switch_and_run, clean_up, &run);
    return run.done;
}
