/* What the rules for launches and copies need to know. */
#include "diagnose/pointers.h"
#include "libs/driver/driver.h"
#include "libs/driver/occupancy.h"
#include "stack/symbols.h"
#include "util/numbers.h"

static void name_from_stub(const struct stack_frame *frame, void *kernel)
{
    if (frame->function)
        kernel_set_name(kernel, frame->function);
}

/* If the runtime refused the launch itself, the host stub still gives the kernel and its file. */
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

static void gather_launch(struct facts *facts)
{
    const struct call *call = facts->call;
    struct launch *launch = &facts->launch;
    struct kernel *kernel = &facts->kernel;
    kernel_measure(kernel, launched_kernel(call, this_thread), volume(launch->block),
                   launch->shared);
    if (!launch->cluster[0])
        memcpy(launch->cluster, kernel->cluster, sizeof launch->cluster);
    if (!launch->shared_mode)
        launch->shared_mode = (uint8_t)least(kernel->shared_mode, SHARED_OVERSIZED);
    if (call->status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE && !facts->injection &&
        kernel->measured)
        facts->occupancy = occupancy_of(launch, kernel, &facts->device);
}

void driver_gather_facts(struct facts *facts)
{
    const struct call *call = facts->call;
    bool invalid = call->status == CUDA_ERROR_INVALID_VALUE;
    if (call->status)
        gather_from_host_stub(facts);
    if (invalid && call->function->library == LIBRARY_CUDA)
        pointers_check_copy(call, &facts->bad_pointer);
    if (facts->launch.known)
        gather_launch(facts);
    else if (invalid && call_parameter(call, "attrib"))
        kernel_measure(&facts->kernel, checked_kernel(call, call_pointer(call, "hfunc kernel")), 0,
                       0);
}
