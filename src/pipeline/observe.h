/* --trace, --metrics and --flight, around each of the program's calls. */
#pragma once

#include "pipeline/route.h"
#include "state/thread.h"

struct observation {
    bool traced;
    uint64_t began; /* by processor_time */
};

/* Whether this call is one to trace. */
bool observe_samples(struct thread *thread, const struct route *route);

void observe_before(struct thread *thread, const struct route *route, const struct call *call,
                    struct observation *seen);

/* `failed` calls have a fuller record of their own, and are not traced here. */
void observe_after(struct thread *thread, const struct route *route, const struct call *call,
                   const struct observation *seen, bool failed);
