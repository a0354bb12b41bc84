#include "output/tick_clock.h"

#include "util/clock.h"
#include "util/ticks.h"

#include <stdbool.h>

struct moment {
    uint64_t ticks;
    int64_t running, of_day;
};

static struct moment reference;
static double tick_length;
static bool is_settled;

/* Keeps the fastest of a few tries, because the thread may be preempted between the two clocks. */
static struct moment read_clocks(void)
{
    enum { TRIES = 3 };
    struct moment best = {0};
    uint64_t quickest = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        struct moment moment = {.ticks = processor_time()};
        moment.running = time_running();
        moment.of_day = time_of_day();
        uint64_t took = processor_time() - moment.ticks;
        if (took <= quickest) {
            quickest = took;
            best = moment;
            best.ticks += took / 2;
        }
    }
    return best;
}

void tick_clock_start(void)
{
    reference = read_clocks();
}

/* The rate is measured anew each second, so a suspended or migrated machine soon has it right. */
struct tick_clock tick_clock_now(void)
{
    struct moment now = read_clocks();
    int64_t elapsed = now.running - reference.running;
    bool advanced = now.ticks > reference.ticks && elapsed > 0;
    if (advanced && (!is_settled || elapsed >= SECOND))
        tick_length = (double)elapsed / (double)(now.ticks - reference.ticks);
    if (!advanced || elapsed >= SECOND) {
        is_settled |= advanced;
        reference = now;
    }
    return (struct tick_clock){now.ticks, now.of_day, tick_length};
}
