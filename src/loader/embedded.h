/* Libraries that were linked into an object, and so have no name or symbols to be known by. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether this read-only data holds a copy of cuBLAS. It does for the shared cuBLAS too. */
bool holds_cublas(const void *bytes, size_t size);
