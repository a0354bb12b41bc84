/* Allocates with mmap, because cuwhy may run inside abort() while the program holds malloc's
 * lock. */
#pragma once

#include <stddef.h>

enum { RESERVE_PIECE_BYTES = 32 << 10 };

/* Returns zeroed memory, or NULL. If memory has run out, small requests use a static reserve. */
void *pages_get(size_t size);
void pages_free(void *pages, size_t size);
