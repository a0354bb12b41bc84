#include "api/frame.h"
#include "util/prologue.x86_64.inc"

        .text
        .globl  forward
        .hidden forward
        .type   forward, @function
        .p2align 4
forward:
        .cfi_startproc
        push_frame
        push    %rdi
        push    %rdi
        mov     %rsi, %r11
        /* Two words at a time keeps the stack aligned; a spare word is never read by the callee. */
        inc     %edx
        and     $-2, %edx
        jz      2f
1:      push    8*(FRAME_STACK-1)(%rdi,%rdx,8)
        push    8*(FRAME_STACK-2)(%rdi,%rdx,8)
        sub     $2, %edx
        jnz     1b
2:      movq    8*(FRAME_FLOATS+0)(%rdi), %xmm0
        movq    8*(FRAME_FLOATS+1)(%rdi), %xmm1
        movq    8*(FRAME_FLOATS+2)(%rdi), %xmm2
        movq    8*(FRAME_FLOATS+3)(%rdi), %xmm3
        mov     8*(FRAME_INTEGERS+5)(%rdi), %r9
        mov     8*(FRAME_INTEGERS+4)(%rdi), %r8
        mov     8*(FRAME_INTEGERS+3)(%rdi), %rcx
        mov     8*(FRAME_INTEGERS+2)(%rdi), %rdx
        mov     8*(FRAME_INTEGERS+1)(%rdi), %rsi
        mov     8*(FRAME_INTEGERS+0)(%rdi), %rdi
        call    *%r11
        mov     -8(%rbp), %rdi
        mov     %rax, 8*(FRAME_RESULT+0)(%rdi)
        movq    %xmm0, 8*(FRAME_RESULT+1)(%rdi)
        movq    %xmm1, 8*(FRAME_RESULT+2)(%rdi)
        return_from_frame
        .cfi_endproc
        .size   forward, .-forward

        .section .note.GNU-stack, "", @progbits
