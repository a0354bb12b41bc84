/* switch_stack(argument, work, top). Unlike swapcontext it makes no system call, upsets no
 * sanitizer, and an unwinder can walk through it to the program's frames. */

        .text
        .globl  switch_stack
        .hidden switch_stack
        .type   switch_stack, @function
switch_stack:
        .cfi_startproc
        push    %rbp
        .cfi_def_cfa_offset 16
        .cfi_offset %rbp, -16
        mov     %rsp, %rbp
        .cfi_def_cfa_register %rbp
        mov     %rdx, %rsp
        call    *%rsi
        leave
        .cfi_def_cfa %rsp, 8
        ret
        .cfi_endproc
        .size   switch_stack, .-switch_stack

        .section .note.GNU-stack, "", @progbits
