/* For assembly: a frame that any unwinder can walk. */
        .macro  push_frame
        push    %rbp
        .cfi_def_cfa_offset 16
        .cfi_offset %rbp, -16
        mov     %rsp, %rbp
        .cfi_def_cfa_register %rbp
        .endm

        .macro  return_from_frame
        .cfi_remember_state
        leave
        .cfi_def_cfa %rsp, 8
        ret
        .cfi_restore_state
        .endm

/* The six integer argument registers, so that they lie in order. */
        .macro  push_integers
        .irp    register, r9, r8, rcx, rdx, rsi, rdi
        push    %\register
        .endr
        .endm
