/* What an address is. The driver answers this even on a dead context. */
#pragma once

#include "api/problem.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum memory_kind {
    MEMORY_UNKNOWN, /* no driver to ask */
    MEMORY_NOTHING, /* neither CUDA's nor readable */
    MEMORY_HOST,    /* ordinary memory, which most GPUs cannot reach */
    MEMORY_PINNED,
    MEMORY_MANAGED,
    MEMORY_DEVICE,
};

struct memory {
    enum memory_kind kind;
    int ordinal;
    uint64_t start, size; /* of the allocation; 0 where unknown */
};

struct memory memory_at(const void *address);

/* Extends `memory` towards `end` over ranges that the program made contiguous: cuMemMap mappings,
 * or pinned pieces of one buffer. Adjacent cudaMalloc blocks do not count. */
void memory_extend(struct memory *memory, uint64_t end);

/* Copies from the device in stream order, and synchronizes. For --check only. */
bool memory_fetch(void *to, const void *from, size_t size, void *stream);

/* The address of one member of a batch, for which an array of pointers must be fetched. */
bool operand_member(const struct problem *problem, const struct operand *operand, int64_t index,
                    void *stream, const char **address);
