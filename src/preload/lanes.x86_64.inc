/* What an express lane does. A stub comes to one with its route in rax; r10 is then the thread. */
#include "base/prologue.x86_64.inc"
#include "preload/express.h"

/* The frame lies as `enter` has it. Its words for floats keep what must outlive the call. */
#define AT(index) (8*((index)-FRAME_LINK))
#define WORD(index) AT(index)(%rbp)
#define ROUTE WORD(FRAME_FLOATS + 3)
#define THREAD WORD(FRAME_FLOATS + 2)
#define BEGAN WORD(FRAME_FLOATS)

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

/* What observe_counted does for a call without FLOPs. count_aside must follow, out of line. */
        .macro  count
        mov     THREAD, %rcx
        mov     ROUTE, %rdi
        mov     THREAD_COUNTERS(%rcx), %rcx
        test    %rcx, %rcx
        jz      3f
        cmpl    $WRITER_IS_ABSENT, writer_state(%rip)
        je      3f
        movzwl  ROUTE_FUNCTION_INDEX(%rdi), %edx
        shl     $COUNTER_SHIFT, %edx
        incq    (%rcx,%rdx)
        .endm

        .macro  count_aside
3:      tell    observe_counted
        return_from_frame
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
        .set    counts_itself, \watch == WATCH_METRICS && \kind != LANE_KEPT
        .if     counts_itself
        count
        .elseif \watch == WATCH_METRICS
        tell    observe_counted
        .elseif \watch == WATCH_TRACE
        mov     BEGAN, %rcx
        tell    observe_traced
        .endif
        return_from_frame
        .if     \kind >= LANE_KEPT
        keep_recent_in_company
        .endif
        .if     counts_itself
        count_aside
        .endif
        .cfi_endproc
        .endm

/* For a call inside another. Only a function that is mostly called so comes to its entry, which
 * sends an outermost call to the body of the lane `outer`. */
        .macro  inner_lane kind, watch, pairs, outer
        .p2align 6
        .cfi_startproc
        row     \kind, \watch, \pairs
.Lentry_\kind\()_\watch\()_\pairs:
        .ifnb   \outer
        find_thread
        cmpq    $1, THREAD_DEPTH(%r10)
        jb      .Lbody_\outer\()_\watch\()_\pairs
        ja      nested
        .endif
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
