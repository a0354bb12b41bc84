/* Arithmetic on sizes that came from the program: it saturates where it would overflow. */
#pragma once

#include <stdint.h>

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t sum(int64_t a, int64_t b)
{
    int64_t result;
    return !__builtin_add_overflow(a, b, &result) ? result : a < 0 ? INT64_MIN : INT64_MAX;
}

static inline int64_t product(int64_t a, int64_t b)
{
    int64_t result;
    if (!__builtin_mul_overflow(a, b, &result))
        return result;
    return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
}

static inline int64_t magnitude(int64_t a)
{
    return a < 0 ? product(a, -1) : a;
}

static inline int64_t round_up(int64_t value, int64_t unit)
{
    return sum(value, unit - 1) / unit * unit;
}

/* Divides, rounding up. */
static inline int64_t parts_of(int64_t value, int64_t part)
{
    return value / part + (value % part != 0);
}

/* Moves `*text` past the decimal digits that it starts with. -1 where there are none. */
static inline int64_t take_decimal(const char **text)
{
    int64_t number = -1;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = sum(product(most(number, 0), 10), **text - '0');
    return number;
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ (hash >> 32);
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    while (*text)
        hash = hash_mix(hash, (unsigned char)*text++);
    return hash;
}
