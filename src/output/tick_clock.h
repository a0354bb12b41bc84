/* Turns readings of the processor's counter into times. A traced call takes two readings, which
 * cost a fraction of what two calls to the system's clock do. */
#pragma once

#include <stdint.h>

struct tick_clock {
    uint64_t ticks;
    int64_t time; /* of day, in nanoseconds */
    double tick_length;
};

/* Before the first reading that will be converted. */
void tick_clock_start(void);

/* For readings of the recent past. One thread at a time. */
struct tick_clock tick_clock_now(void);

static inline int64_t tick_clock_between(const struct tick_clock *clock, uint64_t from, uint64_t to)
{
    return to > from ? (int64_t)((double)(to - from) * clock->tick_length) : 0;
}

static inline int64_t tick_clock_time(const struct tick_clock *clock, uint64_t ticks)
{
    return clock->time - tick_clock_between(clock, ticks, clock->ticks);
}
