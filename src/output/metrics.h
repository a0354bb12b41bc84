/* Counters, and the Prometheus textfile that shows them. docs/telemetry.md is its contract. */
#pragma once

#include "api/finding.h"
#include "api/fix.h"
#include "state/thread.h"

/* Each thread's own, so that counting takes no lock and shares no cache line. */
struct call_counters {
    struct call_counter {
        _Atomic uint64_t calls;
        _Atomic double flops;
    } of[FUNCTION_COUNT];
};

static inline void metrics_count_call(struct call_counters *counters, unsigned function,
                                      double flops)
{
    struct call_counter *counter = &counters->of[function];
    atomic_store_explicit(&counter->calls,
                          atomic_load_explicit(&counter->calls, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    atomic_store_explicit(&counter->flops,
                          atomic_load_explicit(&counter->flops, memory_order_relaxed) + flops,
                          memory_order_relaxed);
}

/* `pattern` must last. */
void metrics_set_file(const char *pattern);

/* Call on the private stack, before a thread's first count. */
void metrics_join(struct thread *thread);

void metrics_count_finding(const struct call *call, const struct finding *finding);
void metrics_count_repair(const char *rewrite);

void metrics_write(void);
void metrics_write_if_due(void);
void metrics_finish(void);
void metrics_after_fork(void);
