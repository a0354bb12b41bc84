/* Formats integers without printf. The caller provides the space; each put_* returns the end. */
#pragma once

#include <stdint.h>
#include <string.h>

enum { DIGITS_LIMIT = 24 };

static inline char *put_unsigned(char *at, uint64_t value)
{
    char *end = at + 1;
    if (value < 10) {
        *at = (char)('0' + value);
        return end;
    }
    for (uint64_t power = 10; value >= power && end - at < 20; power *= 10)
        end++;
    for (char *digit = end; digit > at; value /= 10)
        *--digit = (char)('0' + value % 10);
    return end;
}

static inline char *put_signed(char *at, int64_t value)
{
    *at = '-';
    return put_unsigned(at + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* Returns eight ASCII hex digits, ready to be stored by a little-endian CPU. */
static inline uint64_t hex_digits(uint32_t value)
{
    const uint64_t each = 0x0101010101010101;
    uint64_t spread = ((uint64_t)value << 16 | value) & 0x0000ffff0000ffff;
    spread = (spread << 8 | spread) & 0x00ff00ff00ff00ff;
    spread = (spread << 4 | spread) & 0x0f * each;
    uint64_t is_letter = (spread + 6 * each) >> 4 & each;
    return __builtin_bswap64(spread + '0' * each + is_letter * ('a' - '0' - 10));
}

/* Adds the prefix 0x. May write up to DIGITS_LIMIT bytes, even past the end that it returns. */
static inline char *put_hex(char *at, uint64_t value)
{
    int count = (67 - __builtin_clzll(value | 1)) / 4;
    value <<= 64 - 4 * count;
    uint64_t digits[] = {hex_digits((uint32_t)(value >> 32)), hex_digits((uint32_t)value)};
    at[0] = '0';
    at[1] = 'x';
    memcpy(at + 2, digits, sizeof digits);
    return at + 2 + count;
}
