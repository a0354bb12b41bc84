/* The express lanes, on x86-64 only: the pipeline's way for a call that needs nothing but counting,
 * keeping and tracing, without its second copy of the arguments. Any failure goes back to the
 * pipeline. */
#pragma once

#include "api/frame.h"

/* Offsets that express.x86_64.c holds to their structs. */
#define THREAD_DEPTH 0
#define THREAD_BUSY 4
#define THREAD_CALLS 8
#define THREAD_SOLO_SINCE 16
#define THREAD_DEVICE_MODE_HANDLE 24
#define THREAD_RECENT_COUNT 32
#define THREAD_OUTER 40 /* the 8 bytes after it start as 0 */
#define THREAD_LAUNCHES 52
#define THREAD_KERNEL 56
#define THREAD_COUNTERS 1640
#define THREAD_RECENT 1664
#define THREAD_RECENT_FRAMES 2688
#define RECENT_MASK 31
#define RECENT_SHIFT 5
#define RECENT_FUNCTION 0
#define RECENT_STREAM 8 /* or `real` */
#define RECENT_TIME 16
#define RECENT_KERNEL 24 /* or `device_mode_handle` */
#define ROUTE_ENTRY 0
#define ROUTE_OUTER_LANE 8
#define ROUTE_INNER_LANE 16
#define ROUTE_FUNCTION 24
#define ROUTE_REAL 32
#define ROUTE_THREAD_OFFSET 48
#define ROUTE_SLOT 52
#define ROUTE_FUNCTION_INDEX 54
#define ROUTE_KERNEL_WORD 57
#define ROUTE_STREAM_WORD 58
#define BINDING_CALLERS_START 64
#define BINDING_CALLERS_SIZE 72
#define BINDING_NEXT 80
#define FUNCTION_LIBRARY 8
#define FIRST_RUNTIME_LIBRARY 3
#define COUNTER_SHIFT 4
#define WRITER_IS_ABSENT 0

/* Lanes for the program's own calls, by what is done after one that succeeds. */
#define LANE_PLAIN 0
#define LANE_FOLLOWED 1
#define LANE_KEPT 2 /* among the recent calls, with its arguments */
#define LANE_RUNTIME_LAUNCH 3
#define LANE_DRIVER_LAUNCH 4
/* Lanes for calls inside another. */
#define LANE_INNER 5
#define LANE_INNER_LAUNCH 6
#define LANE_INNER_LOOKUP 7

/* What else is done after an outermost call that succeeds. */
#define WATCH_NOTHING 0
#define WATCH_METRICS 1
#define WATCH_TRACE 2

#ifndef __ASSEMBLER__
#include <stdbool.h>

struct route;

/* Chooses how the route's calls go: outermost, and inside another. */
void express_plan(struct route *route);

/* Whether one of the DIRECT_THUNKS jumps where a planned route says. */
bool express_thunk_suits(unsigned thunk, const struct route *route);
#endif
