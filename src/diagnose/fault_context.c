#include "diagnose/fault_context.h"

#include "diagnose/attribution.h"
#include "loader/driver.h"
#include "stack/symbols.h"
#include "state/asserts.h"
#include "state/pending.h"
#include "util/names.h"

enum { CALLS_EXAMINED = 2 * QUEUE_LIMIT, MOST_CONTEXTS = 64 };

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
    unsigned count = error == CUDA_ERROR_ILLEGAL_ADDRESS ? gather_suspects(device, calls) : 0;
    const struct culprit *culprit = fault_context->culprit = error ? attribute_fault(error) : NULL;

    if (error)
        fault_kind_gather(error, fault_evidence == EVIDENCE_COUNTER, &fault_context->kind);

    /* Latest first, so that the earliest call with a bad pointer ends up as the suspect. */
    for (unsigned i = 0; i < count; i++) {

        bool is_cleared = culprit && culprit->is_named &&
                          !equal(culprit->name.text, call_name(&calls[i].saved.call));
        if (!is_cleared && !is_cuda_api(calls[i].saved.call.function))
            review(&calls[i], count == 1, device, fault_context);
    }
}
