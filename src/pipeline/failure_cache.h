/* Explaining a failure takes tens of microseconds. Once --log-repeats only counts a finding, an
 * identical failure reuses that finding without running the rules. */
#pragma once

#include "output/report.h"

struct explanation {
    struct finding finding;
    struct counted counted;
    struct earlier_failure as_earlier;
};

void failure_cache_add(struct thread *thread, const struct facts *facts,
                       const struct explanation *explanation);
/* NULL where this thread knows of no such failure. */
const struct explanation *failure_cache_find(const struct thread *thread, const struct call *call);

void failure_cache_after_fork(void);
