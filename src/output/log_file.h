/* The log as a file or a pipe: opening, following logrotate, and rotating. Never waits for a
 * reader. The caller holds the sink's lock. */
#pragma once

#include "util/text.h"

struct log_settings {
    const char *pattern; /* must last */
    int64_t size_cap;    /* 0 for none */
    int keep;
};

extern struct log_settings log_settings;

/* Expands the name, once. On a thread of the program's, as it reads the environment. */
const char *log_file_name(void);

/* Returns how much of the lines is dealt with; where that is not all, errno says why. A pipe may
 * stop within a line, and must be given the rest of it next. */
size_t log_file_append(const char *lines, size_t length);

/* Where the rest of such a line will not come. */
void log_file_abandon_line(void);

/* Whether what is left of the disk should be kept for failures. */
bool log_file_is_short_of_room(void);

void log_file_after_fork(void);
