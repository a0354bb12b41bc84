/* Every wrapper is a stub that puts its slot in r11 and jumps to the trampoline, which spills the
 * argument registers and calls C. So no wrapper depends on its function's signature. */
#include "util/prologue.x86_64.inc"
#include "interpose/trampoline.h"

        .text
        .p2align 4
        .type   trampoline, @function
trampoline:
        .cfi_startproc
        push_frame
        push_integers
        sub     $8*FRAME_INTEGERS, %rsp
        movq    %xmm0, 8*(FRAME_FLOATS+0)(%rsp)
        movq    %xmm1, 8*(FRAME_FLOATS+1)(%rsp)
        movq    %xmm2, 8*(FRAME_FLOATS+2)(%rsp)
        movq    %xmm3, 8*(FRAME_FLOATS+3)(%rsp)
        mov     %rsp, %rdi
        mov     %r11d, %esi
        call    dispatch
        mov     8*(FRAME_RESULT+0)(%rsp), %rax
        movq    8*(FRAME_RESULT+1)(%rsp), %xmm0
        movq    8*(FRAME_RESULT+2)(%rsp), %xmm1
        return_from_frame
        .cfi_endproc
        .size   trampoline, .-trampoline

/* A program's references name a symbol version, such as libcublas.so.12, so each function is
 * exported under each version. With one @ the version is not the default, so dlsym and weak
 * references pass over it, and a program that probes for a library does not find cuwhy instead. */
        .macro  export name, version, function, version_index
        .globl  "\name@\version"
        .type   "\name@\version", @function
        .p2align 4
"\name@\version":
        mov     $\function * VERSIONS_PER_LIBRARY + \version_index, %r11d
        jmp     trampoline
        .endm

        .text
        .cfi_startproc
#include "exports.inc"

        .globl  thunks
        .hidden thunks
        .balign THUNK_SIZE
thunks:
        .set    slot, EXPORT_SLOTS
        .rept   THUNK_SLOTS
        mov     $slot, %r11d
        jmp     trampoline
        .balign THUNK_SIZE
        .set    slot, slot + 1
        .endr
        .cfi_endproc

/* dlsym and dlvsym answer relative to their caller, so for a name that is not ours the real one
 * must be jumped to, with the caller's return address in place. `decide` returns a struct
 * decision, in rax and rdx. */
        .macro  lookup name, decide
        .globl  \name
        .type   \name, @function
\name:
        .cfi_startproc
        mov     (%rsp), %rcx
        push    %rdi
        .cfi_adjust_cfa_offset 8
        push    %rsi
        .cfi_adjust_cfa_offset 8
        push    %rdx
        .cfi_adjust_cfa_offset 8
        call    \decide
        mov     %rdx, %r11
        pop     %rdx
        .cfi_adjust_cfa_offset -8
        pop     %rsi
        .cfi_adjust_cfa_offset -8
        pop     %rdi
        .cfi_adjust_cfa_offset -8
        test    %r11, %r11
        jz      1f
        jmp     *%r11
1:      ret
        .cfi_endproc
        .size   \name, .-\name
        .endm

        lookup  dlsym, decide_dlsym
        lookup  dlvsym, decide_dlvsym

        .section .note.GNU-stack, "", @progbits
