/* A jump written over a function's entry displaces its first instructions, which must then run from
 * another address. Only those on a short allow-list are known to do the same there. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { JUMP_BYTES = 5, LONGEST_PROLOGUE = 16 };

/* The length of the whole x86-64 instructions that cover the first JUMP_BYTES of a function of
 * `size` bytes. 0 unless each is a push, a mov that is not relative to %rip, a sub or endbr64. */
size_t prologue_length(const uint8_t *code, size_t size);
