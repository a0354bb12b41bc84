#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)  \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* Each says whether the parser took its input, which lies in a block of exactly its size. */
bool try_options(const char *value);
bool try_injection(const char *specs);
bool try_filter(const char *list);
bool try_text(const char *text);
bool try_image(const char *bytes, size_t size);
bool try_elf(const char *bytes, size_t size);
bool try_ptx(const char *bytes, size_t size);
bool try_cache(const char *bytes, size_t size);

/* Valid UTF-8 with no control character but the newline. */
bool is_plain_text(const char *text);
