/* The program's pointers may be null, dangling or device addresses, and cuwhy may not install a
 * SIGSEGV handler. So these functions ask the kernel whether a page is accessible before using
 * it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

bool safe_read(void *to, const void *from, size_t size);

/* Replaces safe_read after a successful call, which has proved the pointer valid by using it. */
static inline bool direct_read(void *to, const void *from, size_t size)
{
    return memcpy(to, from, size);
}

typedef bool memory_reader(void *to, const void *from, size_t size);

/* Checks only the first and the last byte, so the object must be small. */
bool is_readable(const void *address, size_t size);
bool is_writable(void *address, size_t size);

/* Pointer addition that is well defined even for an invalid pointer. */
static inline const void *bytes_past(const void *address, uint64_t bytes)
{
    return (const void *)((uintptr_t)address + bytes);
}

/* Copies what fits of a string. Leaves it empty where nothing can be read. */
bool safe_read_string(char *to, size_t size, const char *from);
