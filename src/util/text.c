#include "util/text.h"

#include "util/digits.h"
#include "util/pages.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct text text_in(char *storage, size_t size, bool fixed)
{
    storage[0] = '\0';
    return (struct text){.data = storage, .capacity = size, .fixed = fixed};
}

void text_free(struct text *text)
{
    if (text->on_heap)
        pages_free(text->data, text->capacity);
}

/* Returns how many of the wanted bytes fit. */
static size_t make_room(struct text *text, size_t wanted)
{
    size_t room = text->capacity - text->length - 1;
    if (wanted <= room)
        return wanted;
    size_t capacity = 2 * (text->length + wanted + 1);
    char *grown = text->fixed ? NULL : pages_get(capacity);
    if (!grown) {
        text->cut = true;
        return room;
    }
    memcpy(grown, text->data, text->length + 1);
    text_free(text);
    text->data = grown;
    text->capacity = capacity;
    text->on_heap = true;
    return wanted;
}

char *text_grow(struct text *text, size_t size)
{
    return make_room(text, size) == size ? text->data + text->length : NULL;
}

void text_bytes(struct text *text, const char *bytes, size_t length)
{
    length = make_room(text, length);
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_bytes(text, string, strlen(string));
}

void text_char(struct text *text, char character)
{
    char *at = text_room(text, 1);
    if (at) {
        *at = character;
        text_filled(text, at + 1);
    }
}

void text_vformat(struct text *text, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    int wanted = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    size_t length = make_room(text, wanted < 0 ? 0 : (size_t)wanted);
    vsnprintf(text->data + text->length, length + 1, format, arguments);
    text->length += length;
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_unsigned(struct text *text, uint64_t value)
{
    char digits[DIGITS_LIMIT];
    text_bytes(text, digits, (size_t)(put_unsigned(digits, value) - digits));
}

void text_signed(struct text *text, int64_t value)
{
    char digits[DIGITS_LIMIT];
    text_bytes(text, digits, (size_t)(put_signed(digits, value) - digits));
}

void text_hex(struct text *text, uint64_t value)
{
    char digits[DIGITS_LIMIT];
    text_bytes(text, digits, (size_t)(put_hex(digits, value) - digits));
}

void text_real(struct text *text, double value, int digits)
{
    struct phrase local = phrase("%.*g", digits, value);
    size_t whole = strspn(local.text, "+-0123456789einfa");
    text_bytes(text, local.text, whole);
    if (local.text[whole]) {
        text_char(text, '.');
        text_add(text, local.text + whole + strcspn(local.text + whole, "0123456789"));
    }
}

/* C0 and C1, the separators of lines and paragraphs, and what changes the direction of text. */
static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

struct character character_at(const char *string)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const struct character invalid = {.code = REPLACEMENT_CHARACTER, .size = 1};
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80)
        return (struct character){bytes[0], 1, true, !is_control(bytes[0])};
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return invalid;
    unsigned size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fu >> size);
    for (unsigned i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (bytes[i] & 0x3fu);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    if (code < smallest[size] || code > 0x10ffff || surrogate)
        return invalid;
    return (struct character){code, size, true, !is_control(code)};
}

struct phrase character_spelled(struct character character, const char *string)
{
    if (character.size > 1)
        return phrase(character.code < 0x100 ? "\\x%02x" : "\\u%04x", character.code);
    return phrase("\\x%02x", (unsigned char)*string);
}

struct phrase phrase(const char *format, ...)
{
    struct phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct phrase byte_size(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024)
        return phrase("%" PRIu64 " byte%s", bytes, plural(bytes));
    unsigned unit = 0;
    for (; bytes >= 1u << 20; bytes >>= 10)
        unit++;
    unsigned tenths = (unsigned)(bytes * 10 + 512) / 1024;
    return phrase("%u.%u %s", tenths / 10, tenths % 10, units[unit]);
}

struct phrase next_item(const char **list)
{
    const char *start = *list;
    size_t length = strcspn(start, ",");
    *list = start[length] ? start + length + 1 : NULL;
    return phrase("%.*s", (int)length, start);
}
