/* smem: opts a kernel in to the shared memory that its launch asks for. */
#include "api/launch.h"
#include "libs/driver/driver.h"
#include "loader/driver.h"
#include "repair/nested_call.h"
#include "state/kernel.h"

static bool has_dynamic_shared_memory(const struct call *call)
{
    struct launch launch;
    launch_decode(call, &launch);
    return launch.shared;
}

/* Before the launch, since one that fails under capture ends the capture. */
static enum status_class predict(struct repair *repair)
{
    struct launch launch;
    struct kernel kernel;
    launch_decode(repair->call, &launch);
    if (!launch.shared || launch.newest_attribute >= ATTRIBUTE_SHARED_MEMORY_MODE ||

        !kernel_is_genuine(launched_handle(repair->call)))
        return STATUS_OTHER;
    kernel_measure(&kernel, launched_handle(repair->call), 0, 0);
    return kernel.measured && !kernel.shared_mode &&
                   launch.shared > (uint64_t)kernel.max_dynamic_shared &&
                   launch.shared + (uint64_t)kernel.static_shared <=
                       (uint64_t)repair->resources->device.shared_opt_in
               ? STATUS_INVALID
               : STATUS_OTHER;
}

/* Threads that raise one kernel's limit at once must not lower it for each other. */
static CUresult raise_limit(struct context_resources *resources, void *handle, int bytes)
{
    struct kernel kernel;
    lock_take(&resources->lock);
    kernel_measure(&kernel, handle, 0, 0);
    CUresult result = kernel.max_dynamic_shared >= bytes
                          ? CUDA_SUCCESS
                          : DRIVER(cuFuncSetAttribute, kernel.function,
                                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
    lock_release(&resources->lock);
    return result;
}

static void run(struct repair *repair)
{
    struct launch launch;
    struct request request;
    launch_decode(repair->call, &launch);
    repair_say(repair, "was opted in to %" PRIu64 " bytes of dynamic shared memory, and launched",
               launch.shared);
    repair_check(repair, "cuFuncSetAttribute",
                 raise_limit(repair->resources, launched_handle(repair->call), (int)launch.shared));
    repair->fix.exact = repair->writing = true;
    nested_call_begin_same(repair, &request);
    nested_call_run(repair, &request);
}

const struct rewrite smem_opt_in = {
    .name = "smem",
    .calls = LAUNCHES,
    .answers = "launch.shared-opt-in",
    .may_predict = has_dynamic_shared_memory,
    .predict = predict,
    .run = run,
};
