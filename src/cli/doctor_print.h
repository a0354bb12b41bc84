/* The doctor's output. Names come from files, so control characters are escaped. */
#pragma once

#include "util/macros.h"

#include <stddef.h>

void print_heading(const char *heading);
void print_row(const char *label, const char *format, ...) PRINTF(2, 3);

/* realloc that exits when it fails. */
void *resized(void *array, size_t count, size_t size);
