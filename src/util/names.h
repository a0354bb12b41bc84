#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* strcmp for code that can run while a sanitizer is still looking for the real one. */
static inline int compare_names(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return (unsigned char)*a - (unsigned char)*b;
}

static inline bool equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && equal(text + length - tail, suffix);
}

static inline const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Copies what fits, and always terminates. */
static inline void copy_text(char *to, size_t size, const char *from)
{
    size_t length = strnlen(from, size - 1);
    memcpy(to, from, length);
    to[length] = '\0';
}

/* Whether text matches any of the space-separated globs. */
bool matches_any(const char *globs, const char *text);

bool has_word(const char *list, char separator, const char *word);

static inline bool listed(const char *list, const char *word)
{
    return has_word(list, ',', word);
}
