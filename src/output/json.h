/* Appends JSON to a text. Keys must need no escaping; a NULL key adds an array element. A traced
 * call has about thirty fields, so the common cases are inline, where key lengths are constant. */
#pragma once

#include "api/table.h"
#include "util/digits.h"
#include "util/text.h"

/* Writes the key, and returns where up to `size` bytes of value go. NULL where there is no room. */
static inline __attribute__((always_inline)) char *json_room(struct text *json, const char *key,
                                                             size_t size)
{
    size_t length = key ? strlen(key) : 0;
    char *at = text_room(json, length + sizeof ",\"\":" + size);
    if (!at)
        return NULL;
    if (json->length && at[-1] != '{' && at[-1] != '[')
        *at++ = ',';
    if (!key)
        return at;
    *at = '"';
    at = __builtin_mempcpy(at + 1, key, length);
    at[0] = '"';
    at[1] = ':';
    return at + 2;
}

static inline void json_open(struct text *json, const char *key, char bracket)
{
    char *at = json_room(json, key, 1);
    if (at) {
        *at = bracket;
        text_filled(json, at + 1);
    }
}

static inline void json_close(struct text *json, char bracket)
{
    text_char(json, bracket);
}

static inline char *put_quoted(char *at, const char *name)
{
    *at = '"';
    at = stpcpy(at + 1, name);
    *at = '"';
    return at + 1;
}

/* For a function's or a constant's name, which needs no escapes. */
enum { JSON_NAME_LIMIT = API_NAME_LIMIT + 2 };

static inline __attribute__((always_inline)) void json_name(struct text *json, const char *key,
                                                            const char *name)
{
    char *at = json_room(json, key, JSON_NAME_LIMIT);
    if (at)
        text_filled(json, put_quoted(at, name));
}

static inline __attribute__((always_inline)) void json_signed(struct text *json, const char *key,
                                                              int64_t value)
{
    char *at = json_room(json, key, DIGITS_LIMIT);
    if (at)
        text_filled(json, put_signed(at, value));
}

void json_unsigned(struct text *json, const char *key, uint64_t value);
void json_string(struct text *json, const char *key, const char *value);
void json_real(struct text *json, const char *key, double value, int digits);
void json_bool(struct text *json, const char *key, bool value);
/* In seconds to the microsecond. */
void json_time(struct text *json, const char *key, int64_t nanoseconds);
void json_triple(struct text *json, const char *key, int64_t x, int64_t y, int64_t z);
