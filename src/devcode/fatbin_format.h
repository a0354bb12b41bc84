/* NVIDIA does not document these layouts; they are as fatbinary writes them in CUDA 10 to 13. */
#pragma once

#include "devcode/fatbin.h"

#include <stdint.h>

enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2, ENTRY_LTO_IR = 8, ENTRY_TILE_IR = 128, ENTRY_CONCAT = 256 };
enum { ENTRY_ARCH_SPECIFIC = 1 << 20, ENTRY_FAMILY_SPECIFIC = 1 << 21 };
enum { ENTRY_LZ4 = 0x2000, ENTRY_ZSTD = 0x8000 };

struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t entries_size;
};

struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t payload_size;
    uint32_t compressed_size, options_offset, code_version, sm, name_offset, name_size;
    uint64_t flags, reserved, expanded_size;
};

/* __fatBinC_Wrapper_t, which nvcc puts in writable data and the runtime passes to the driver. */
#define FATBIN_WRAPPER_MAGIC 0x466243b1u
enum { WRAPPER_OF_LINKED_CODE = 2, MOST_RELOCATABLE_FATBINS = 4096, MOST_ENTRIES = 4096 };

struct fatbin_wrapper {
    uint32_t magic, version;
    const void *fatbin;
    const void *const *relocatable; /* for linked code, what it was linked from; ends with NULL */
};

/* False unless the entry at `at` ends by `end`. */
bool fatbin_read_entry(image_reader *read, const void *source, uint64_t at, uint64_t end,
                       struct fatbin_entry *entry);

struct target fatbin_target_of(const struct fatbin_entry *entry);
