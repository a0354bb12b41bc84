/* Writes that cannot end the program. */
#pragma once

#include "util/text.h"

/* Raises no SIGPIPE or SIGXFSZ. Returns how much was written; where that is not all, errno says
 * why. */
size_t safe_write(int descriptor, const char *bytes, size_t length);

/* The longest run of whole lines within `limit`, or else the first line. */
size_t whole_lines(const char *bytes, size_t length, size_t limit);

void stderr_write(const struct text *lines);

/* From now on, text for a stderr that nobody reads is dropped. For where a log has it too. */
void stderr_never_block(void);
