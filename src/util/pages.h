/* Allocates with mmap, because cuwhy may run inside abort() while the program holds malloc's
 * lock. */
#pragma once

#include <stddef.h>

enum { RESERVE_PIECE_BYTES = 32 << 10 };

/* Returns zeroed memory, or NULL. Small requests fall back on a static reserve, because CUDA calls
 * often fail when memory has run out. */
void *pages_get(size_t size);
void pages_free(void *pages, size_t size);
