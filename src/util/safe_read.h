/* Reads through pointers that the program gave us, which may be null, dangling or on a device. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

bool safe_read(void *to, const void *from, size_t size);

/* In place of peek, where a call has succeeded and so must have used the pointer itself. */
static inline bool direct_read(void *to, const void *from, size_t size)
{
    return memcpy(to, from, size);
}

typedef bool memory_reader(void *to, const void *from, size_t size);

/* For a small object that a library is about to be given. */
bool is_readable(const void *address, size_t size);
/* For a small output of the program's. */
bool is_writable(void *address, size_t size);

/* Without the undefined behaviour of adding to a wild pointer. */
static inline const void *bytes_past(const void *address, uint64_t bytes)
{
    return (const void *)((uintptr_t)address + bytes);
}

/* Copies what fits of a string. Leaves it empty where nothing can be read. */
bool safe_read_string(char *to, size_t size, const char *from);
