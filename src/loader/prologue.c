#include "loader/prologue.h"

#include <stdbool.h>
#include <string.h>

enum {
    REX = 0x40,
    REX_W = 0x08,
    PUSH_REGISTER = 0x50,
    MOVSXD = 0x63,
    ARITHMETIC_IMM32 = 0x81,
    ARITHMETIC_IMM8 = 0x83,
    MOV_STORE = 0x89,
    MOV_LOAD = 0x8b,
    MOV_IMMEDIATE = 0xb8,
    MODRM_SUB_FROM_RSP = 0xec,
};

/* The ModRM byte with its SIB byte and displacement. 0 for an operand that is relative to %rip. */
static size_t operand_length(const uint8_t *code)
{
    enum { REGISTER_MODE = 3, HAS_SIB = 4, NO_BASE = 5 };
    unsigned mode = code[0] >> 6, base = code[0] & 7;
    if (mode == REGISTER_MODE)
        return 1;
    bool has_sib = base == HAS_SIB;
    if (mode == 0 && (has_sib ? code[1] & 7u : base) == NO_BASE)
        return 0;
    return 1 + has_sib + (mode == 2 ? 4 : mode);
}

static size_t instruction_length(const uint8_t *code)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    if (memcmp(code, endbr64, sizeof endbr64) == 0)
        return sizeof endbr64;
    size_t prefix = (code[0] & 0xf0) == REX;
    uint8_t opcode = code[prefix];
    const uint8_t *operand = code + prefix + 1;
    if ((opcode & ~7) == PUSH_REGISTER)
        return prefix + 1;
    if ((opcode & ~7) == MOV_IMMEDIATE && !(prefix && code[0] & REX_W))
        return prefix + 5;
    if ((opcode == MOV_STORE || opcode == MOV_LOAD || opcode == MOVSXD) && operand_length(operand))
        return prefix + 1 + operand_length(operand);
    if ((opcode == ARITHMETIC_IMM8 || opcode == ARITHMETIC_IMM32) && *operand == MODRM_SUB_FROM_RSP)
        return prefix + (opcode == ARITHMETIC_IMM8 ? 3 : 6);
    return 0;
}

size_t prologue_length(const uint8_t *code, size_t size)
{
    uint8_t padded[LONGEST_PROLOGUE] = {0};
    memcpy(padded, code, size < sizeof padded ? size : sizeof padded);
    size_t length = 0;
    while (length < JUMP_BYTES) {
        size_t next = instruction_length(padded + length);
        if (!next)
            return 0;
        length += next;
    }
    return length < size ? length : 0;
}
