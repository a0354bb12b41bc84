/* Converts timestamp counter readings to times. A traced call reads the counter twice, which is
 * much cheaper than calling clock_gettime twice. */
#pragma once

#include <stdint.h>

struct tick_clock {
    uint64_t ticks;
    int64_t time; /* of day, in nanoseconds */
    double tick_length;
};

/* Call it before taking the first reading. */
void tick_clock_start(void);

/* Returns a conversion that is valid for recent readings. Not thread-safe. */
struct tick_clock tick_clock_now(void);

static inline int64_t tick_clock_between(const struct tick_clock *clock, uint64_t from, uint64_t to)
{
    return to > from ? (int64_t)((double)(to - from) * clock->tick_length) : 0;
}

static inline int64_t tick_clock_time(const struct tick_clock *clock, uint64_t ticks)
{
    return clock->time - tick_clock_between(clock, ticks, clock->ticks);
}
