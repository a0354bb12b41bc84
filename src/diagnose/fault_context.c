#include "diagnose/fault_context.h"

#include "loader/driver.h"
#include "stack/symbols.h"
#include "state/asserts.h"
#include "state/kernel.h"
#include "state/modules.h"
#include "state/pending.h"
#include "util/names.h"

enum { CALLS_EXAMINED = 2 * QUEUE_LIMIT, MOST_CONTEXTS = 64 };

bool error_is_sticky(int result)
{
    enum { TENSOR_MEMORY_LEAK = 721 };
    return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
           result == CUDA_ERROR_ASSERT || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
           result == CUDA_ERROR_NVLINK_UNCORRECTABLE || result == TENSOR_MEMORY_LEAK ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

static struct phrase describe(const struct pending_call *pending)
{
    const struct call *call = &pending->saved.call;
    if (call->role == ROLE_GRAPH_LAUNCH)
        return phrase("a graph");
    if (call->role != ROLE_LAUNCH)
        return phrase("%s", call_name(call));
    struct kernel kernel;
    /* The module may be unloaded, and the driver returns no names after a sticky error. */
    kernel_set_name(&kernel,
                    modules_kernel_symbol(pending->work.kernel, (char[KERNEL_SYMBOL_BYTES]){0}));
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

/* Skips an interpreter's FFI frames, which have line numbers but are not the user's code. */
static void note_place(const struct stack_frame *frame, void *context)
{
    struct phrase *place = context;
    if (frame->file && frame->line && !*place->text && !strstr(frame->module, "ffi"))
        *place = phrase("%s:%d", file_name(frame->file), frame->line);
}

static void review(const struct pending_call *pending, bool only_suspect,
                   const struct device *device, struct fault_context *fault_context)
{
    const struct call *call = &pending->saved.call;
    struct bad_pointer bad_pointer;
    pointers_check_after_fault(call, pending->work.device_mode, only_suspect, device, &bad_pointer);
    /* Do not blame an operand that may be unread, of a call that may have finished. */
    if (bad_pointer.fault == POINTER_IS_VALID ||
        (bad_pointer.unless_zero && !only_suspect && pending->may_have_finished))
        return;
    fault_context->suspect = bad_pointer;
    *fault_context->suspect_place.text = '\0';
    symbols_visit((const char *)call_return_address(call) - 1, note_place,
                  &fault_context->suspect_place);
}

static bool context_is_dead(const void *context)
{
    size_t free_bytes, total_bytes;
    CUcontext popped;
    CUresult result = DRIVER(cuCtxPushCurrent, (CUcontext)context);
    if (result == CUDA_SUCCESS) {
        result = DRIVER(cuMemGetInfo, &free_bytes, &total_bytes);
        DRIVER(cuCtxPopCurrent, &popped);
    }
    return error_is_sticky(result);
}

/* A fault leaves a sticky error in its context, so work in healthy contexts is skipped. */
static unsigned gather_suspects(const struct device *device,
                                struct pending_call calls[CALLS_EXAMINED])
{
    const void *alive[MOST_CONTEXTS];
    CUcontext dead = NULL;
    if (error_is_sticky(device->context_status))
        DRIVER(cuCtxGetCurrent, &dead);
    for (unsigned alive_count = 0;; alive_count++) {
        unsigned count = pending_gather(calls, CALLS_EXAMINED, alive, alive_count), i = 0;
        while (i < count && (calls[i].context == dead || context_is_dead(calls[i].context)))
            i++;
        if (i == count || alive_count == MOST_CONTEXTS)
            return count;
        alive[alive_count] = calls[i].context;
    }
}

void fault_context_gather(int error, const struct device *device,
                          struct fault_context *fault_context)
{
    *fault_context = (struct fault_context){.error = error, .assertion = asserts_first()};
    struct pending_call calls[CALLS_EXAMINED];
    unsigned count = error ? gather_suspects(device, calls) : 0;

    /* Latest first, so that the earliest call with a bad pointer ends up as the suspect. */
    for (unsigned i = 0; i < count; i++) {

        list_once(fault_context, describe(&calls[i]));
        if (error == CUDA_ERROR_ILLEGAL_ADDRESS && !is_cuda_api(calls[i].saved.call.function))
            review(&calls[i], count == 1, device, fault_context);
    }
}
