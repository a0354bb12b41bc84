#include "stack/python_lines.h"

struct table {
    struct python_memory *memory;
    const char *at;
    size_t left;
};

static inline uint8_t next_byte(struct table *table)
{
    if (!table->left || table->memory->failed) {
        table->left = 0;
        return 0;
    }
    table->left--;
    return python_byte(table->memory, table->at++);
}

/* co_lnotab, up to 3.9: pairs of a bytecode delta and a line delta. */
static int64_t decode_lnotab(struct table *table, int64_t position)
{
    int64_t lines = 0;
    while (table->left && (position -= next_byte(table)) >= 0)
        lines += (int8_t)next_byte(table);
    return lines;
}

/* co_linetable in 3.10: pairs of a range's length and its line delta. */
static int64_t decode_linetable(struct table *table, int64_t position)
{
    enum { NO_LINE = -128 };
    int64_t lines = 0;
    while (table->left && position >= 0) {
        position -= next_byte(table);
        int8_t change = (int8_t)next_byte(table);
        lines += change == NO_LINE ? 0 : change;
    }
    return lines;
}

/* Reads a signed varint: six bits per byte, lowest first, with the sign in bit 0. */
static inline int64_t next_signed_varint(struct table *table)
{
    int64_t value = 0;
    for (unsigned shift = 0, byte = 64; byte & 64 && shift < 36; shift += 6) {
        byte = next_byte(table);
        value |= (int64_t)(byte & 63) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* The location table, from 3.11. An entry's first byte has bit 7 set, and holds form and length. */
static int64_t decode_location_table(struct table *table, int64_t position)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, INSTRUCTION_BYTES = 2 };
    int64_t lines = 0;
    while (table->left && position >= 0) {
        int64_t byte = next_byte(table), form = byte >> 3 & 15;
        if (!(byte & 128))
            continue;
        position -= ((byte & 7) + 1) * INSTRUCTION_BYTES;
        if (form == NO_COLUMNS || form == LONG_FORM)
            lines += next_signed_varint(table);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            lines += form - SAME_LINE;
    }
    return lines;
}

int32_t python_line(struct python_memory *memory, const struct python_layout *layout,
                    const char *code, int64_t position)
{
    const char *bytes = python_pointer(memory, code + layout->code_lines);
    struct table table = {memory, bytes + layout->bytes_data,
                          python_size(memory, bytes + layout->bytes_size)};
    int64_t lines = layout->minor >= 11   ? decode_location_table(&table, position)
                    : layout->minor == 10 ? decode_linetable(&table, position)
                                          : decode_lnotab(&table, position);
    return (int32_t)(python_int(memory, code + layout->code_first_line) + lines);
}
