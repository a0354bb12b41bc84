/* The least that any interposer which sees failures can do: pass the stack arguments on, call, and
 * test the status. It keeps nothing, so it could explain nothing. For x86-64. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SHIM_AREA = 1 << 20, SHIM_ALIGNMENT = 32 };

static inline char *emit(char *code, const char *opcode, int32_t operand, size_t operand_bytes)
{
    return mempcpy(mempcpy(code, opcode, strlen(opcode)), &operand, operand_bytes);
}

/* Shims lie side by side, and so do their targets, as they would in a library. */
static inline void *least_shim(void *real, int stack_words)
{
    static char *code;
    static void **target;
    if (!code) {
        code = mmap(NULL, (size_t)2 * SHIM_AREA, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (code == MAP_FAILED ||
            mprotect(code, SHIM_AREA, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
            abort();
        target = (void **)(code + SHIM_AREA);
    }
    char *shim = code;
    int bytes = 8 * (stack_words | 1); /* an odd count keeps the stack aligned */
    for (int pushed = 0; pushed < bytes; pushed += 8)
        code = !stack_words  ? emit(code, "\x50", 0, 0)             /* push %rax */
               : bytes < 128 ? emit(code, "\xff\x74\x24", bytes, 1) /* push bytes(%rsp) */
                             : emit(code, "\xff\xb4\x24", bytes, 4);
    *target = real;
    code = emit(code, "\xff\x15", (int32_t)((char *)target++ - (code + 6)), 4); /* call *target */
    code = emit(code, "\x48\x81\xc4", bytes, 4);         /* add $bytes, %rsp */
    code = emit(code, "\x85\xc0\x75\x01\xc3\xc3", 0, 0); /* test %eax, %eax; jnz; ret; ret */
    code += -(uintptr_t)code % SHIM_ALIGNMENT;
    return shim;
}
