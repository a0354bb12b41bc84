/* Reads CPython's memory: directly, or with safe_read if another thread may free it meanwhile. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A block never crosses a page, and saves a system call for each neighbouring field. */
enum { PYTHON_BLOCK_SIZE = 512, PYTHON_BLOCK_COUNT = 8 };

struct python_memory {
    bool guarded, failed;
    unsigned blocks_read;
    const char *starts[PYTHON_BLOCK_COUNT];
    char blocks[PYTHON_BLOCK_COUNT][PYTHON_BLOCK_SIZE];
};

void python_memory_open(struct python_memory *memory, bool guarded);

/* If the memory cannot be read, stores zeros and sets `failed`. */
void python_read_guarded(struct python_memory *memory, void *to, const char *from, size_t size);

static inline void python_read(struct python_memory *memory, void *to, const char *from,
                               size_t size)
{
    if (memory->guarded)
        python_read_guarded(memory, to, from, size);
    else
        memcpy(to, from, size);
}

static inline const char *python_pointer(struct python_memory *memory, const char *from)
{
    const char *pointer;
    python_read(memory, &pointer, from, sizeof pointer);
    return pointer;
}

static inline size_t python_size(struct python_memory *memory, const char *from)
{
    size_t size;
    python_read(memory, &size, from, sizeof size);
    return size;
}

static inline int32_t python_int(struct python_memory *memory, const char *from)
{
    int32_t value;
    python_read(memory, &value, from, sizeof value);
    return value;
}

static inline uint8_t python_byte(struct python_memory *memory, const char *from)
{
    uint8_t byte;
    python_read(memory, &byte, from, sizeof byte);
    return byte;
}
