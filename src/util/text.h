/* A string that starts in the caller's array and moves to the heap when it outgrows it. */
#pragma once

#include "util/macros.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct text {
    char *data; /* always terminated */
    size_t length, capacity;
    bool on_heap;
    bool fixed; /* cut what does not fit, and never grow */
    bool cut;
};

#define TEXT(name, size)       \
    char name##_storage[size]; \
    struct text name = text_in(name##_storage, size, false)
#define FIXED_TEXT(array) text_in(array, sizeof(array), true)

struct text text_in(char *storage, size_t size, bool fixed);
void text_free(struct text *text);

/* Returns space for `size` more bytes, or NULL. Call text_filled after writing them. */
char *text_grow(struct text *text, size_t size);

static inline char *text_room(struct text *text, size_t size)
{
    return text->length + size < text->capacity ? text->data + text->length : text_grow(text, size);
}

static inline void text_filled(struct text *text, char *end)
{
    *end = '\0';
    text->length = (size_t)(end - text->data);
}

void text_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_char(struct text *text, char character);
void text_format(struct text *text, const char *format, ...) PRINTF(2, 3);
void text_vformat(struct text *text, const char *format, va_list arguments) PRINTF(2, 0);
void text_signed(struct text *text, int64_t value);
void text_unsigned(struct text *text, uint64_t value);
void text_hex(struct text *text, uint64_t value);
/* With a decimal point, whatever locale the program has set. */
void text_real(struct text *text, double value, int digits);

enum { REPLACEMENT_CHARACTER = 0xfffd };

struct character {
    uint32_t code; /* REPLACEMENT_CHARACTER for a byte that is not UTF-8 */
    unsigned size;
    bool valid;
    bool printable; /* valid, and nothing that a terminal or an editor would act on */
};

/* Decodes the first UTF-8 character of a non-empty string. */
struct character character_at(const char *string);

/* A short string by value, so that it can be made inside an argument list. */
struct phrase {
    char text[160];
};

struct phrase phrase(const char *format, ...) PRINTF(1, 2);
/* "\x1b" or "\u202e", for the character that `string` starts with, where it is not printable. */
struct phrase character_spelled(struct character character, const char *string);
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* "512 bytes", "6.0 MiB", "79.2 GiB". */
struct phrase byte_size(uint64_t bytes);

/* Takes the first item of a list with commas. Leaves `list` NULL after the last. */
struct phrase next_item(const char **list);
