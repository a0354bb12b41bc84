#include "decode/facts.h"

#include "decode/matmul.h"
#include "decode/scalars.h"
#include "decode/stream.h"
#include "loader/static_copy.h"
#include "stack/symbols.h"
#include "state/capture.h"
#include "util/clock.h"
#include "util/names.h"
#include "util/numbers.h"
#include "util/safe_read.h"

#include <string.h>

/* The driver cannot give these answers without reading the kernel. */
static bool has_read_kernel(const struct call *call)
{
    return !call->injected &&
           (!call->status || call->status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
            call->status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

/* NULL for one that the driver must not be asked about. */
static void *checked_kernel(const struct call *call, void *handle)
{
    return has_read_kernel(call) || (!handle_was_refused(call) && kernel_is_genuine(handle))
               ? handle
               : NULL;
}

static void *launched_kernel(const struct call *call, const struct thread *thread)
{
    if (call->role != ROLE_LAUNCH)
        return NULL;
    return checked_kernel(call, thread_launched_kernel(thread, call));
}

bool call_is_captured(const struct call *call)
{
    void *stream;
    if (!capture_is_under_way() || call->role == ROLE_CAPTURE_BEGIN)
        return false;
    bool used = !call->status &&
                (call->function->library >= LIBRARY_CUDART || this_thread->nested.launches);
    return (used ? call_stream_unchecked : call_stream)(call, &stream) &&
           stream_is_capturing(stream);
}

void facts_begin(struct facts *facts, const struct call *call, const struct thread *thread)
{
    facts->call = call;
    facts->time = time_of_day();
    facts->captured = call_is_captured(call);
    launch_decode(call, &facts->launch);
    *facts->kernel.name = *facts->kernel.symbol = '\0';
    facts->kernel.measured = false;
    if (call->role == ROLE_LAUNCH)
        kernel_set_name(&facts->kernel, kernel_symbol(launched_kernel(call, thread)));
}

static void gather_inner(struct facts *facts, const struct thread *thread)
{
    unsigned first =
        thread->nested.failure_count > INNER_LIMIT ? thread->nested.failure_count - INNER_LIMIT : 0;
    facts->inner_count = 0;
    facts->driver_failure = facts->call->function->library == LIBRARY_CUDA ? facts->call : NULL;
    facts->launched_inside = thread->nested.launches;
    facts->injection = facts->call->injected;
    for (unsigned i = first; i < thread->nested.failure_count; i++) {
        const struct call *inner = &thread->nested.failures[i % INNER_LIMIT].call;
        facts->inner[facts->inner_count++] = inner;
        if (!facts->injection)
            facts->injection = inner->injected;
        if (inner->function->library == LIBRARY_CUDA)
            facts->driver_failure = inner;
    }
}

/* A kernel that was never launched is named by the lookup that failed. */
static void name_missing_kernel(struct facts *facts)
{
    const struct call *failure = facts->driver_failure;
    char symbol[sizeof facts->kernel.symbol];
    if (*facts->kernel.symbol || !failure || error_is_sticky(failure->status) ||
        handle_was_refused(failure))
        return;
    void *handle = checked_kernel(failure, call_pointer(failure, "f kernel function hfunc"));
    if (failure->role == ROLE_KERNEL_LOOKUP &&
        safe_read_string(symbol, sizeof symbol, call_pointer(failure, "name")))
        kernel_set_name(&facts->kernel, symbol);
    else if (handle)
        kernel_set_name(&facts->kernel, kernel_symbol(handle));
}

static void gather_caller(struct facts *facts)
{
    struct object caller;
    if (!object_of_code(call_return_address(facts->call), &caller))
        return;
    facts->caller = object_path(&caller);
    facts->caller_embeds_cublas =
        facts->call->function->library >= LIBRARY_CUDART && object_embeds_cublas(&caller);
}

static void name_from_stub(const struct stack_frame *frame, void *kernel)
{
    if (frame->function)
        kernel_set_name(kernel, frame->function);
}

/* Where the runtime refused a launch by itself, the host stub still tells the kernel and its file.
 */
static void gather_from_host_stub(struct facts *facts)
{
    const void *stub =
        facts->call->function->library == LIBRARY_CUDART ? call_pointer(facts->call, "func") : NULL;
    struct device_code code;
    if (!stub || facts->module_known)
        return;
    if (!*facts->kernel.symbol)
        symbols_visit(stub, name_from_stub, &facts->kernel);
    if (facts->call->status != CUDA_ERROR_NO_BINARY_FOR_GPU)
        return;
    device_code_scan(stub, facts->device.sm, &code);
    facts->module_known = code.fatbins;
    copy_text(facts->module.path, sizeof facts->module.path, code.path);
    /* Where some of its fatbins do run, the list would not say what this one lacks. */
    if (code.unusable == code.fatbins)
        facts->module.targets = code.targets;
}

static int sticky_error(const struct facts *facts)
{
    int reported = facts->driver_failure ? facts->driver_failure->status : 0;
    if (error_is_sticky(reported))
        return reported;
    return error_is_sticky(facts->device.context_status) ? (int)facts->device.context_status : 0;
}

static void gather_failure(struct facts *facts, const struct thread *thread)
{
    gather_inner(facts, thread);
    gather_caller(facts);
    name_missing_kernel(facts);
    if (facts->call->function->library == LIBRARY_CUDA &&
        facts->call->status == CUDA_ERROR_INVALID_VALUE)
        pointers_check_copy(facts->call, &facts->bad_pointer);
    problem_apply_host_scalars(facts->call, &facts->problem);
    if (problem_is(&facts->problem, "matmul"))
        matmul_try_algorithm(facts->call, &facts->problem);
    facts->earlier = last_failure_get();
    facts->swallowed = thread->swallowed;
    facts->module_known = facts->driver_failure && module_of(facts->driver_failure, &facts->module);
    if (facts->module_known && facts->module.image &&
        facts->driver_failure->status == CUDA_ERROR_NO_BINARY_FOR_GPU)
        device_code_scan(facts->module.image, facts->device.sm, &facts->device_code);
    gather_from_host_stub(facts);
    fault_context_gather(sticky_error(facts), &facts->device, &facts->fault_context);
}

static void gather_launch(struct facts *facts, const struct thread *thread)
{
    const struct call *call = facts->call;
    struct launch *launch = &facts->launch;
    struct kernel *kernel = &facts->kernel;
    kernel_measure(kernel, launched_kernel(call, thread), volume(launch->block), launch->shared);
    if (!launch->cluster[0])
        memcpy(launch->cluster, kernel->cluster, sizeof launch->cluster);
    if (!launch->shared_mode)
        launch->shared_mode = (uint8_t)least(kernel->shared_mode, SHARED_OVERSIZED);
    if (call->status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE && !facts->injection &&
        kernel->measured)
        facts->occupancy = occupancy_of(launch, kernel, &facts->device);
}

static void gather_call(struct facts *facts)
{
    const struct call *call = facts->call;
    memset(&facts->problem, 0, sizeof *facts - offsetof(struct facts, problem));
    facts->caller = "";
    facts->release = release_of(call->function->library, call->real);
    if (call->function->library == LIBRARY_CUBLAS)
        facts->partner = release_of_partner(&facts->release);
    problem_decode(call, 0, &facts->problem);
}

void facts_gather(struct facts *facts, const struct call *call, const struct thread *thread)
{
    facts_begin(facts, call, thread);
    gather_call(facts);
    backtrace_take(&facts->backtrace, call_return_address(call));
    facts->handle = handle_state_of(call);
    device_current(&facts->device);
    if (call->status)
        gather_failure(facts, thread);
    if (facts->launch.known)
        gather_launch(facts, thread);
    else if (call->status == CUDA_ERROR_INVALID_VALUE && call_parameter(call, "attrib"))
        kernel_measure(&facts->kernel, checked_kernel(call, call_pointer(call, "hfunc kernel")), 0,
                       0);
    if (!facts->fault_context.error)
        workspace_decode(call, &facts->problem, &facts->workspace);
}

void facts_of_new_context(struct facts *facts)
{
    void *caller = call_return_address(facts->call);
    gather_call(facts);
    device_describe((int)call_integer(facts->call, "dev", 0), &facts->device);
    if (facts->device.known)
        device_code_scan(caller, facts->device.sm, &facts->device_code);
    if (!facts->device_code.unusable || facts->device_code.with_machine_code)
        return;
    gather_caller(facts);
    backtrace_take(&facts->backtrace, caller);
}

void facts_of_past_call(struct facts *facts, const struct solver_call *past)
{
    memset(facts, 0, offsetof(struct facts, problem));
    facts->call = &past->saved.call;
    facts->time = past->time;
    gather_call(facts);
    facts->backtrace = past->backtrace;
    facts->info = past->info;
    device_describe(past->ordinal, &facts->device);
}

const char *facts_subject(const struct facts *facts)
{
    return facts->call->role == ROLE_LAUNCH ? facts->kernel.name : call_name(facts->call);
}
