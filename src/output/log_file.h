/* The log as a file or a pipe: opening, following logrotate, and rotating. Never waits for a
 * reader. The caller holds the sink's lock. */
#pragma once

#include "util/text.h"

struct log_settings {
    const char *pattern; /* not copied */
    int64_t size_cap;    /* 0 for none */
    int keep;
};

extern struct log_settings log_settings;

/* Expands the name once. Call it first from a program thread, because it uses getenv. */
const char *log_file_name(void);

/* Returns the number of bytes consumed; if that is short, errno gives the reason. A write to a pipe
 * may stop inside a line, and the next call must then pass the rest of that line. */
size_t log_file_append(const char *lines, size_t length);

/* Call it if the rest of a partly written line will never come. */
void log_file_abandon_line(void);

/* Whether the disk is so full that the remaining space should be kept for failures. */
bool log_file_is_short_of_room(void);

void log_file_after_fork(void);
