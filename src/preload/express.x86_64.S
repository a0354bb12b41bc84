/* Which lanes there are, and where: see express.h. A real program finds this code out of the caches
 * and the branch predictors, so the usual lanes share a page with the first thunks. */
#include "preload/entry.h"
#include "preload/lanes.x86_64.inc"

        .macro  global name
        .globl  \name
        .hidden \name
\name:
        .endm

        .macro  driver_launch_lanes watch, pairs
        inner_lane LANE_INNER_LAUNCH, \watch, \pairs, LANE_DRIVER_LAUNCH
        outer_lane LANE_DRIVER_LAUNCH, \watch, \pairs
        .endm

/* A lane's last number is how many pairs of words its function takes on the stack. */
        .macro  usual_lanes watch
        outer_lane LANE_PLAIN, \watch, 0
        outer_lane LANE_FOLLOWED, \watch, 0
        outer_lane LANE_RUNTIME_LAUNCH, \watch, 1
        driver_launch_lanes \watch, 0
        driver_launch_lanes \watch, 3
        inner_lane LANE_INNER_LOOKUP, \watch, 0, LANE_FOLLOWED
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
        .macro  direct_thunks count, kind, watch, pairs
        .rept   \count
        thunk   .Lentry_\kind\()_\watch\()_\pairs
        .pushsection .rodata.thunks, "a"
        .long   .Lentry_\kind\()_\watch\()_\pairs - .
        .popsection
        .endr
        .endm

        .macro  usual_thunks watch
        direct_thunks 2, LANE_RUNTIME_LAUNCH, \watch, 1
        direct_thunks 2, LANE_INNER_LAUNCH, \watch, 3
        direct_thunks 2, LANE_INNER_LAUNCH, \watch, 0
        direct_thunks 2, LANE_INNER_LOOKUP, \watch, 0
        .irp    pairs, 4, 5, 7, 9
        direct_thunks 2, LANE_KEPT, \watch, \pairs
        .endr
        direct_thunks 6, LANE_FOLLOWED, \watch, 0
        direct_thunks 30, LANE_PLAIN, \watch, 0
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
        mov     BEGAN, %r8
        tell    pipeline_take_failure
        return_from_frame
        .cfi_endproc

        usual_lanes WATCH_NOTHING

        .balign THUNK_SIZE
        .cfi_startproc
        global  thunks
        .set    thunk_count, 0
        .irp    watch, WATCH_NOTHING, WATCH_METRICS, WATCH_TRACE
        usual_thunks \watch
        .endr
        .if     thunk_count != DIRECT_THUNKS
        .error  "DIRECT_THUNKS is out of date"
        .endif
        .rept   THUNK_SLOTS - DIRECT_THUNKS
        thunk   *ROUTE_ENTRY(%rax)
        .endr
        .cfi_endproc

        .text
        .irp    watch, WATCH_NOTHING, WATCH_METRICS, WATCH_TRACE
        other_lanes \watch
        .endr
        .irp    pairs, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
        inner_lane LANE_INNER, WATCH_NOTHING, \pairs
        .endr

        .pushsection .rodata.lanes, "a"
        global  express_lanes_end
        .popsection

        .section .note.GNU-stack, "", @progbits
