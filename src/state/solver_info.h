/* A solver returns success and reports numerical failure in `info`, on the device. cuwhy copies it
 * in stream order to pinned memory, and polls that during the program's later calls. */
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

/* Call when a handle is created, where the program already expects slow allocations. */
void infos_prepare(void);

/* Never synchronizes. Does nothing under capture, or if too many copies are in flight. */
void infos_request(const struct call *call, const void *on_device, int64_t count, void *stream);

bool infos_pending(void);

/* Consumes completed copies, up to the first that is not 0. False if there is none. With NULL, that
 * one is left for the next call. */
bool infos_next_bad(struct solver_call *bad);

void infos_after_fork(void);
