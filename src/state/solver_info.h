/* A solver returns success and leaves its verdict, `info`, on the device. It is copied, in stream
 * order, into pinned memory of ours, and looked at whenever the program passes by again. */
#pragma once

#include "api/call.h"
#include "stack/backtrace.h"

/* The first element that is not 0. */
struct info {
    int value;
    int64_t index, bad_count;
};

struct solver_call {
    struct saved_call saved;
    struct backtrace backtrace;
    int64_t time; /* of day */
    int ordinal;
    struct info info;
};

/* When a handle is made: pinning memory is then no surprise. */
void infos_prepare(void);

/* Never waits. Does nothing under capture, or where too many copies are still on their way. */
void infos_request(const struct call *call, const void *on_device, int64_t count, void *stream);

bool infos_pending(void);

/* Takes the copies that have landed, up to one that is not 0. False where there is none.
 * With NULL, that one is left for the next call. */
bool infos_next_bad(struct solver_call *bad);

void infos_after_fork(void);
