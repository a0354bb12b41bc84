/* Memory for what may run inside abort, where the program can hold malloc's lock. */
#pragma once

#include <stddef.h>

enum { RESERVE_PIECE_BYTES = 32 << 10 };

/* Zeroed, or NULL. Small requests have a reserve: calls often fail because memory has run out. */
void *pages_get(size_t size);
void pages_free(void *pages, size_t size);
