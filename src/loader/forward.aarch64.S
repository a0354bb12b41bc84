#include "api/frame.h"

#define WORD(index) [x9, 8 * (index)]

        .text
        .globl  forward
        .hidden forward
        .type   forward, %function
        .p2align 4
forward:
        .cfi_startproc
        stp     x29, x30, [sp, -32]!
        .cfi_def_cfa_offset 32
        .cfi_offset x29, -32
        .cfi_offset x30, -24
        mov     x29, sp
        .cfi_def_cfa_register x29
        str     x0, [x29, 16]
        mov     x9, x0
        mov     x16, x1
        /* Two words at a time keeps the stack aligned; a spare word is never read by the callee. */
        add     w2, w2, 1
        ands    w2, w2, -2
        b.eq    2f
1:      add     x3, x9, x2, lsl 3
        ldp     x4, x5, [x3, 8*(FRAME_STACK-2)]
        stp     x4, x5, [sp, -16]!
        subs    w2, w2, 2
        b.ne    1b
2:      ldp     d0, d1, WORD(FRAME_FLOATS + 0)
        ldp     d2, d3, WORD(FRAME_FLOATS + 2)
        ldp     x0, x1, WORD(FRAME_INTEGERS + 0)
        ldp     x2, x3, WORD(FRAME_INTEGERS + 2)
        ldp     x4, x5, WORD(FRAME_INTEGERS + 4)
        ldp     x6, x7, WORD(FRAME_INTEGERS + 6)
        blr     x16
        ldr     x9, [x29, 16]
        str     x0, WORD(FRAME_RESULT)
        stp     d0, d1, WORD(FRAME_RESULT + 1)
        mov     sp, x29
        ldp     x29, x30, [sp], 32
        .cfi_restore x29
        .cfi_restore x30
        .cfi_def_cfa sp, 0
        ret
        .cfi_endproc
        .size   forward, .-forward

        .section .note.GNU-stack, "", %progbits
