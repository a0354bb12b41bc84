#include "output/json.h"

#include "util/clock.h"

#include <math.h>
#include <string.h>

void json_string(struct text *json, const char *key, const char *value)
{
    json_open(json, key, '"');
    const char *plain = value;
    while (*value) {
        unsigned char byte = (unsigned char)*value;
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
            value++;
            continue;
        }
        struct character character = character_at(value);
        if (byte < 0x80 || !character.printable) {
            text_bytes(json, plain, (size_t)(value - plain));
            text_format(json, "\\u%04x", character.code);
            plain = value + character.size;
        }
        value += character.size;
    }
    text_bytes(json, plain, (size_t)(value - plain));
    text_char(json, '"');
}

void json_unsigned(struct text *json, const char *key, uint64_t value)
{
    char *at = json_room(json, key, DIGITS_LIMIT);
    if (at)
        text_filled(json, put_unsigned(at, value));
}

void json_time(struct text *json, const char *key, int64_t nanoseconds)
{
    static THREAD_LOCAL struct second {
        int64_t value, length;
        char digits[DIGITS_LIMIT];
    } last;
    char *at = json_room(json, key, 2 * (size_t)DIGITS_LIMIT);
    if (!at)
        return;
    if (last.value != nanoseconds / SECOND || !last.length)
        last.length = put_signed(last.digits, last.value = nanoseconds / SECOND) - last.digits;
    memcpy(at, last.digits, sizeof last.digits);
    char *point = at + last.length;
    *point = '.';
    uint32_t microseconds = (uint32_t)(nanoseconds % SECOND) / 1000;
    for (int place = 6; place; place--, microseconds /= 10)
        point[place] = (char)('0' + microseconds % 10);
    text_filled(json, point + 7);
}

void json_real(struct text *json, const char *key, double value, int digits)
{
    if (!isfinite(value)) {
        json_name(json, key, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
        return;
    }
    char *at = json_room(json, key, 0);
    if (at) {
        text_filled(json, at);
        text_real(json, value, digits);
    }
}

void json_bool(struct text *json, const char *key, bool value)
{
    char *at = json_room(json, key, sizeof "false");
    if (at)
        text_filled(json, stpcpy(at, value ? "true" : "false"));
}

void json_triple(struct text *json, const char *key, int64_t x, int64_t y, int64_t z)
{
    json_open(json, key, '[');
    json_signed(json, NULL, x);
    json_signed(json, NULL, y);
    json_signed(json, NULL, z);
    json_close(json, ']');
}
