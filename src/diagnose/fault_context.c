#include "diagnose/fault_context.h"

#include "stack/symbols.h"
#include "state/asserts.h"
#include "state/kernel.h"
#include "state/modules.h"
#include "state/recent.h"
#include "state/stream.h"
#include "util/names.h"

enum { RECENT_EXAMINED = 2 * RECENT_LIMIT };

bool error_is_sticky(int result)
{
    enum { TENSOR_MEMORY_LEAK = 721 };
    return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
           result == CUDA_ERROR_ASSERT || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
           result == CUDA_ERROR_NVLINK_UNCORRECTABLE || result == TENSOR_MEMORY_LEAK ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

static struct phrase describe(const struct recent_call *recent)
{
    const struct call *call = &recent->saved.call;
    if (call->role == ROLE_GRAPH_LAUNCH)
        return phrase("a graph");
    if (call->role != ROLE_LAUNCH)
        return phrase("%s", call_name(call));
    struct kernel kernel;
    /* Its module may be gone, and a dead context tells no names. */
    kernel_set_name(&kernel, modules_kernel_symbol(recent->kernel));
    return phrase("%s", *kernel.symbol ? kernel.name : "an unnamed kernel");
}

static void list_once(struct fault_context *fault_context, struct phrase name)
{
    for (unsigned i = 0; i < fault_context->recent_count; i++)
        if (equal(fault_context->recent[i].text, name.text))
            return;
    if (fault_context->recent_count < RECENT_SHOWN)
        fault_context->recent[fault_context->recent_count++] = name;
}

/* An interpreter's foreign-call code has a line too, but it is nobody's own. */
static void note_place(const struct stack_frame *frame, void *context)
{
    struct phrase *place = context;
    if (frame->file && frame->line && !*place->text && !strstr(frame->module, "ffi"))
        *place = phrase("%s:%d", file_name(frame->file), frame->line);
}

static void review(const struct recent_call *recent, bool only_suspect, const struct device *device,
                   struct fault_context *fault_context)
{
    const struct call *call = &recent->saved.call;
    bool device_mode =
        recent->device_mode_handle && recent->device_mode_handle == call_pointer(call, "handle");
    struct bad_pointer bad_pointer;
    pointers_check_after_fault(call, device_mode, only_suspect, device, &bad_pointer);
    /* An operand that may be unread, of a call that may have finished, is too little to blame. */
    if (bad_pointer.fault == POINTER_IS_VALID ||
        (bad_pointer.unless_zero && !only_suspect && recent->before_any_wait))
        return;
    fault_context->suspect = bad_pointer;
    *fault_context->suspect_place.text = '\0';
    symbols_visit((const char *)call_return_address(call) - 1, note_place,
                  &fault_context->suspect_place);
}

static bool has_run_safely(const struct recent_call *recent)
{
    void *stream;
    return recent->before_wait && !call_parameter(&recent->saved.call, "config") &&
           call_stream_unchecked(&recent->saved.call, &stream) && stream == recent->waited_stream;
}

void fault_context_gather(int error, const struct device *device,
                          struct fault_context *fault_context)
{
    *fault_context = (struct fault_context){.error = error, .assertion = asserts_first()};
    struct recent_call calls[RECENT_EXAMINED];
    unsigned count = error ? recent_gather(calls, RECENT_EXAMINED) : 0;
    unsigned suspects = 0;
    for (unsigned i = 0; i < count; i++)
        suspects += !has_run_safely(&calls[i]);

    /* Latest first, so that the earliest wrong call is the one left standing. */
    for (unsigned i = 0; i < count; i++) {
        if (has_run_safely(&calls[i]))
            continue;
        list_once(fault_context, describe(&calls[i]));
        if (error == CUDA_ERROR_ILLEGAL_ADDRESS && !is_cuda_api(calls[i].saved.call.function))
            review(&calls[i], suspects == 1, device, fault_context);
    }
}
