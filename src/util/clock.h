#pragma once

#include <stdint.h>
#include <time.h>

enum { MILLISECOND = 1000000, SECOND = 1000 * MILLISECOND };

/* In nanoseconds. Neither clock needs a system call. */
static inline int64_t clock_now(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * (int64_t)SECOND + now.tv_nsec;
}

static inline int64_t time_of_day(void)
{
    return clock_now(CLOCK_REALTIME);
}

static inline int64_t time_running(void)
{
    return clock_now(CLOCK_MONOTONIC);
}
