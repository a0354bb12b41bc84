/* A write to a closed pipe raises SIGPIPE, and one past RLIMIT_FSIZE raises SIGXFSZ. Either would
 * kill the program, so safe_write blocks both, and discards the signal that its own write
 * raised. */
#pragma once

#include "util/text.h"

/* Returns the number of bytes written. After a short write, errno gives the reason. */
size_t safe_write(int descriptor, const char *bytes, size_t length);

/* The length of the whole lines that fit in `limit`, or else of the first line. */
size_t whole_lines(const char *bytes, size_t length, size_t limit);

void stderr_write(const struct text *lines);

/* Makes stderr_write drop text if the reader stalls. Use it when a log has the same findings. */
void stderr_never_block(void);
