/* switch_stack(argument, work, top). Unlike swapcontext it makes no system call, upsets no
 * sanitizer, and an unwinder can walk through it to the program's frames. */
#include "util/prologue.x86_64.inc"

        .text
        .globl  switch_stack
        .hidden switch_stack
        .type   switch_stack, @function
switch_stack:
        .cfi_startproc
        push_frame
        mov     %rdx, %rsp
        call    *%rsi
        return_from_frame
        .cfi_endproc
        .size   switch_stack, .-switch_stack

        .section .note.GNU-stack, "", @progbits
