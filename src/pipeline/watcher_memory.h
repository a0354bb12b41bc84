/* What a Go program and its watcher share. */
#pragma once

#include "output/summary.h"

#include <limits.h>
#include <stdatomic.h>

#define WATCHER_VARIABLE "CUWHY_WATCHED_PID"
enum { SUMMARY_DESCRIPTOR = 3, SUMMARY_TEXT_BYTES = 256 << 10 };

/* The program may exit while it writes a page, so the pages are double-buffered. */
struct shared_summary_page {
    struct totals totals;
    unsigned notes;
    char if_ended_well[SUMMARY_TEXT_BYTES], if_ended_badly[SUMMARY_TEXT_BYTES];
};

struct shared_summary {
    atomic_bool dismissed;
    _Atomic uint64_t calls;
    atomic_uint current;
    char program[256], identity[512], log_path[PATH_MAX];
    struct shared_summary_page pages[2];
};
