/* See express.h. A stub comes here with its route in rax; r10 is then the thread. A real program
 * finds this code out of the caches and the branch predictors, so a lane is short and runs straight
 * through, and the usual ones share a page with the first thunks. */
#include "base/prologue.x86_64.inc"
#include "preload/entry.h"
#include "preload/express.h"

/* The frame lies as `enter` has it. Its words for floats keep what must outlive the call. */
#define AT(index) (8*((index)-FRAME_LINK))
#define WORD(index) AT(index)(%rbp)
#define ROUTE WORD(FRAME_FLOATS + 3)
#define THREAD WORD(FRAME_FLOATS + 2)
#define BEGAN WORD(FRAME_FLOATS)

        .macro  global name
        .globl  \name
        .hidden \name
\name:
        .endm

/* Each lane adds a `struct lane` to express_lanes. Distances need no relocation. */
        .macro  row kind, watch, pairs
        .pushsection .rodata.lanes, "a"
        .long   .Lentry_\kind\()_\watch\()_\pairs - .
        .long   .Lbody_\kind\()_\watch\()_\pairs - .
        .byte   \kind, \watch, \pairs, 0
        .popsection
        .endm

        .macro  find_thread
        movslq  ROUTE_THREAD_OFFSET(%rax), %r10
        mov     %fs:(%r10), %r10
        .endm

        .macro  open_frame kind
        push_frame
        .if     \kind == LANE_INNER_LOOKUP /* which has two arguments */
        sub     $8*(INTEGER_REGISTERS - 2), %rsp
        push    %rsi
        push    %rdi
        .else
        push_integers
        .endif
        push    %rax
        push    %r10
        .endm

/* A word at a time, as the caller wrote them: a wider load would wait for those stores. */
        .macro  copy_stack_arguments pairs
        .set    word, 2*\pairs
        .rept   2*\pairs
        .set    word, word - 1
        push    WORD(FRAME_STACK + word)
        .endr
        .endm

        .macro  load_argument word_offset, route, into32, into
        movzbl  \word_offset(\route), \into32
        mov     AT(0)(%rbp,\into,8), \into
        .endm

/* It was last used long ago, and arrives while the function runs. */
        .macro  prefetch_recent_frame pairs
        mov     THREAD_RECENT_COUNT(%r10), %r11d
        and     $RECENT_MASK, %r11d
        imul    $8*FRAME_LIMIT, %r11d
        .set    word, FRAME_INTEGERS
        .rept   (FRAME_STACK - FRAME_INTEGERS + 2*\pairs + 7) / 8
        prefetchw THREAD_RECENT_FRAMES + 8*word(%r10,%r11)
        .set    word, word + 8
        .endr
        .endm

/* What recent_note does, with the thread in rcx. keep_recent_in_company must follow, out of line. */
        .macro  keep_recent kind, pairs
        mov     THREAD_RECENT_COUNT(%rcx), %esi
        and     $RECENT_MASK, %esi
        shl     $RECENT_SHIFT, %esi
        .if     \kind == LANE_KEPT
        lea     (%rsi,%rsi,4), %edx
        lea     THREAD_RECENT_FRAMES - AT(0)(%rcx,%rdx,2), %rdx
        .set    word, FRAME_INTEGERS
        .rept   (FRAME_STACK - FRAME_INTEGERS) / 2 + \pairs
        movups  WORD(word), %xmm0
        movups  %xmm0, AT(word)(%rdx)
        .set    word, word + 2
        .endr
        .endif
        lea     THREAD_RECENT(%rcx,%rsi), %rsi
        mov     ROUTE, %rdi
        movups  ROUTE_FUNCTION(%rdi), %xmm0
        movups  %xmm0, RECENT_FUNCTION(%rsi)
        .if     \kind == LANE_KEPT
        mov     THREAD_DEVICE_MODE_HANDLE(%rcx), %rdx
        .else
        load_argument ROUTE_STREAM_WORD, %rdi, %edx, %rdx
        mov     %rdx, RECENT_STREAM(%rsi)
        .if     \kind == LANE_DRIVER_LAUNCH
        load_argument ROUTE_KERNEL_WORD, %rdi, %edx, %rdx
        .else
        mov     THREAD_KERNEL(%rcx), %rdx
        .endif
        .endif
        mov     %rdx, RECENT_KERNEL(%rsi)
        mov     THREAD_SOLO_SINCE(%rcx), %rdx
        test    %rdx, %rdx
        jz      2f
        mov     %rdx, RECENT_TIME(%rsi)
        incq    THREAD_RECENT_COUNT(%rcx)
1:
        .endm

        .macro  keep_recent_in_company
2:      mov     %rcx, %rdi
        call    recent_keep_in_company
        xor     %eax, %eax
        jmp     1b
        .endm

        .macro  tell function
        mov     ROUTE, %rdi
        lea     WORD(0), %rsi
        mov     THREAD, %rdx
        call    \function
        .endm

/* An entry checks that its lane applies, and runs on into the body. */
        .macro  outer_lane kind, watch, pairs
        .p2align 6
        .cfi_startproc
        row     \kind, \watch, \pairs
.Lentry_\kind\()_\watch\()_\pairs:
        find_thread
        cmpq    $0, THREAD_DEPTH(%r10) /* and `busy`, above it */
        jne     nested
.Lbody_\kind\()_\watch\()_\pairs:
        open_frame \kind
        movq    ROUTE_FUNCTION(%rax), %xmm0
        movups  %xmm0, THREAD_OUTER(%r10)
        .if     \kind == LANE_RUNTIME_LAUNCH
        movq    $0, THREAD_KERNEL(%r10)
        .elseif \kind == LANE_KEPT
        prefetch_recent_frame \pairs
        .endif
        incq    THREAD_CALLS(%r10)
        incl    THREAD_DEPTH(%r10)
        .if     \watch == WATCH_TRACE
        rdtsc
        shl     $32, %rdx
        or      %rax, %rdx
        push    %rdx
        push    %rdx
        mov     WORD(FRAME_INTEGERS + 2), %rdx
        mov     ROUTE, %rax
        .endif
        copy_stack_arguments \pairs
        call    *ROUTE_REAL(%rax)
        mov     THREAD, %rcx
        decl    THREAD_DEPTH(%rcx)
        test    %eax, %eax
        jnz     failed
        .if     \kind == LANE_FOLLOWED
        tell    follow_express
        .elseif \kind >= LANE_KEPT
        keep_recent \kind, \pairs
        .endif
        .if     \watch == WATCH_METRICS
        tell    observe_counted
        .elseif \watch == WATCH_TRACE
        mov     BEGAN, %rcx
        tell    observe_traced
        .endif
        return_from_frame
        .if     \kind >= LANE_KEPT
        keep_recent_in_company
        .endif
        .cfi_endproc
        .endm

/* For a call inside another. Its entry sends an outermost one to the body of the lane `outer`. */
        .macro  inner_lane kind, outer, watch, pairs
        .p2align 6
        .cfi_startproc
        row     \kind, \watch, \pairs
.Lentry_\kind\()_\watch\()_\pairs:
        find_thread
        cmpq    $1, THREAD_DEPTH(%r10)
        jb      .Lbody_\outer\()_\watch\()_\pairs
        ja      nested
.Lbody_\kind\()_\watch\()_\pairs:
        .if     \kind == LANE_INNER_LOOKUP
        /* Inside the runtime the answer matters, and the call goes the general way. */
        mov     THREAD_OUTER(%r10), %r11
        cmpb    $FIRST_RUNTIME_LIBRARY, FUNCTION_LIBRARY(%r11)
        jae     express_declined
        .endif
        open_frame \kind
        .if     \kind == LANE_INNER_LAUNCH
        load_argument ROUTE_KERNEL_WORD, %rax, %r11d, %r11
        mov     %r11, THREAD_KERNEL(%r10)
        incl    THREAD_LAUNCHES(%r10)
        .endif
        copy_stack_arguments \pairs
        call    *ROUTE_REAL(%rax)
        test    %eax, %eax
        jnz     failed
        return_from_frame
        .cfi_endproc
        .endm

        .macro  driver_launch_lanes watch, pairs
        inner_lane LANE_INNER_LAUNCH, LANE_DRIVER_LAUNCH, \watch, \pairs
        outer_lane LANE_DRIVER_LAUNCH, \watch, \pairs
        .endm

/* `pairs` counts the words of stack arguments. */
        .macro  usual_lanes watch
        outer_lane LANE_PLAIN, \watch, 0
        outer_lane LANE_FOLLOWED, \watch, 0
        outer_lane LANE_RUNTIME_LAUNCH, \watch, 1
        driver_launch_lanes \watch, 0
        driver_launch_lanes \watch, 3
        inner_lane LANE_INNER_LOOKUP, LANE_FOLLOWED, \watch, 0
        .irp    pairs, 4, 5, 7, 9
        outer_lane LANE_KEPT, \watch, \pairs
        .endr
        .endm

        .macro  other_lanes watch
        outer_lane LANE_RUNTIME_LAUNCH, \watch, 0
        driver_launch_lanes \watch, 2
        .irp    pairs, 0, 1, 2, 3, 6, 8, 10
        outer_lane LANE_KEPT, \watch, \pairs
        .endr
        .irp    pairs, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
        outer_lane LANE_PLAIN, \watch, \pairs
        .endr
        .endm

        .macro  thunk target:vararg
        lea     thunk_routes + ROUTE_SIZE*thunk_count(%rip), %rax
        jmp     \target
        .balign THUNK_SIZE
        .set    thunk_count, thunk_count + 1
        .endm

/* A jump that the processor has forgotten is found sooner if it needs no load. */
        .macro  direct_thunks count, kind, pairs, watch=WATCH_NOTHING
        .rept   \count
        thunk   .Lentry_\kind\()_\watch\()_\pairs
        .pushsection .rodata.thunks, "a"
        .long   .Lentry_\kind\()_\watch\()_\pairs - .
        .popsection
        .endr
        .endm

        .pushsection .rodata.thunks, "a"
        .p2align 2
        global  direct_thunk_entries
        .section .rodata.lanes, "a"
        .p2align 2
        global  express_lanes
        .popsection

        .section .text.hot, "ax", @progbits
        .p2align 12
        usual_lanes WATCH_TRACE
        .p2align 12
        usual_lanes WATCH_METRICS

        .p2align 12
        .cfi_startproc
/* From an export, with its slot in r11. */
        global  express_export
        lea     bindings(%rip), %rax
        mov     (%rax,%r11,8), %rax
1:      test    %rax, %rax
        jz      enter
        mov     (%rsp), %r10
        sub     BINDING_CALLERS_START(%rax), %r10
        cmp     BINDING_CALLERS_SIZE(%rax), %r10
        jae     2f
        jmp     *ROUTE_ENTRY(%rax)
2:      mov     BINDING_NEXT(%rax), %rax
        jmp     1b

        global  express_any
        find_thread
        cmpq    $0, THREAD_DEPTH(%r10)
        jne     nested
        jmp     *ROUTE_OUTER_LANE(%rax)
nested:
        cmpb    $0, THREAD_BUSY(%r10)
        jne     express_declined
        jmp     *ROUTE_INNER_LANE(%rax)

        global  express_declined
        movzwl  ROUTE_SLOT(%rax), %r11d
        jmp     enter

/* In a lane's frame. */
failed:
        .cfi_def_cfa %rbp, 16
        .cfi_offset %rbp, -16
        lea     WORD(0), %rsp
        mov     %eax, %ecx
        tell    pipeline_take_failure
        return_from_frame
        .cfi_endproc

        usual_lanes WATCH_NOTHING

        .balign THUNK_SIZE
        .cfi_startproc
        global  thunks
        .set    thunk_count, 0
        direct_thunks 2, LANE_RUNTIME_LAUNCH, 1
        direct_thunks 2, LANE_INNER_LAUNCH, 3
        direct_thunks 2, LANE_INNER_LAUNCH, 0
        direct_thunks 2, LANE_INNER_LOOKUP, 0
        .irp    pairs, 4, 5, 7, 9
        direct_thunks 2, LANE_KEPT, \pairs
        .endr
        direct_thunks 6, LANE_FOLLOWED, 0
        direct_thunks (DIRECT_THUNKS - thunk_count), LANE_PLAIN, 0
        .rept   THUNK_SLOTS - DIRECT_THUNKS
        thunk   *ROUTE_ENTRY(%rax)
        .endr
        .cfi_endproc

        .text
        .irp    watch, WATCH_NOTHING, WATCH_METRICS, WATCH_TRACE
        other_lanes \watch
        .endr
        .irp    pairs, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
        inner_lane LANE_INNER, LANE_PLAIN, WATCH_NOTHING, \pairs
        .endr

        .pushsection .rodata.lanes, "a"
        global  express_lanes_end
        .popsection

        .section .note.GNU-stack, "", @progbits
