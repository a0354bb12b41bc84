#pragma once

#include "util/text.h"

/* Expands %p, %h, %r, %q{VAR} and %%. False, with the reason in `problem`, for anything else. */
bool log_path_expand(const char *pattern, struct text *path, struct text *problem);

/* Returns the rank that a launcher gave this process, or -1. */
long process_rank(void);

struct phrase host_name(void);

/* Makes a relative pattern absolute, so that a change of directory does not move the log. */
void log_path_anchor(const char *pattern, const char *directory, struct text *anchored);

/* Expands a pattern that is known to be valid. Truncates a long name to one that open() rejects. */
void log_path_into(const char *pattern, char *path, size_t size);
