/* zstd and LZ4, in which fatbins keep their PTX. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* False unless exactly `size` bytes come out. Both sizes must be below 2 GiB. */
bool decompress_zstd(const char *packed, size_t packed_size, char *to, size_t size);
bool decompress_lz4(const char *packed, size_t packed_size, char *to, size_t size);
