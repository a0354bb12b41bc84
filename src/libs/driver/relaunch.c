/* launch: runs a copy of a refused kernel, compiled from its PTX with changes. */
#include "libs/driver/copy_launch.h"
#include "libs/driver/driver.h"
#include "libs/driver/occupancy.h"
#include "libs/driver/old_runtime.h"
#include "state/capture.h"

#include <driver_types.h>

/* A block of this many threads has registers enough for any kernel. A copy for a larger one is
 * compiled for the next multiple of four warps, which is what registers are allotted to. */
enum { SMALL_BLOCK = 256, THREAD_STEP = 128 };

/* The same on every GPU so far. Only the cheap first test relies on that. */
enum { MOST_THREADS = 1024, MOST_THREADS_IN_Z = 64, MOST_BLOCKS_IN_Y_OR_Z = 65535 };

#define ATTRIBUTE(name) (1u << CU_LAUNCH_ATTRIBUTE_##name)

/* Those that a copy can do without, because they only tune a launch. 14 is the preferred carveout.
 */
static const uint32_t dispensable_attributes =
    ATTRIBUTE(IGNORE) | ATTRIBUTE(ACCESS_POLICY_WINDOW) | ATTRIBUTE(COOPERATIVE) |
    ATTRIBUTE(SYNCHRONIZATION_POLICY) | ATTRIBUTE(CLUSTER_DIMENSION) |
    ATTRIBUTE(CLUSTER_SCHEDULING_POLICY_PREFERENCE) | ATTRIBUTE(PROGRAMMATIC_STREAM_SERIALIZATION) |
    ATTRIBUTE(PRIORITY) | ATTRIBUTE(MEM_SYNC_DOMAIN_MAP) | ATTRIBUTE(MEM_SYNC_DOMAIN) | 1u << 14;

struct plan {
    struct launch launch;
    struct copy_request request;
    struct copy_geometry geometry;
    int status; /* that the launch gets */
};

static bool exceeds_fixed_limits(const struct launch *launch)
{
    return volume(launch->block) > MOST_THREADS || launch->block[2] > MOST_THREADS_IN_Z ||
           most(launch->grid[1], launch->grid[2]) > MOST_BLOCKS_IN_Y_OR_Z;
}

/* A refusal leaves no trace and can be awaited, except under capture, which it ends. */
static bool driver_may_refuse(const struct call *call)
{
    struct launch launch;
    if (!capture_is_under_way())
        return false;
    launch_decode(call, &launch);
    return launch.cooperative || volume(launch.block) > SMALL_BLOCK ||
           exceeds_fixed_limits(&launch);
}

static bool runtime_may_refuse(const struct call *call)
{
    struct launch launch;
    launch_decode(call, &launch);
    return exceeds_fixed_limits(&launch) && runtime_checks_launch_limits(call);
}

static void *kernel_handle(const struct call *call)
{
    if (call->function->library == LIBRARY_CUDA)
        return call->status ? checked_kernel(call, launched_handle(call))
               : kernel_is_genuine(launched_handle(call)) ? launched_handle(call)
                                                          : NULL;
    return runtime_may_refuse(call) ? runtime_kernel(call) : NULL;
}

/* A dimension of 2^31 or more is a negative number, and no copy would do what was meant. */
static bool has_other_fault(const struct plan *plan)
{
    const struct launch *launch = &plan->launch;
    return !volume(launch->grid) || !volume(launch->block) || volume(launch->block) > INT32_MAX ||
           most(launch->grid[0], most(launch->grid[1], launch->grid[2])) > INT32_MAX ||
           launch->shared > (uint64_t)plan->request.kernel.max_dynamic_shared;
}

static void plan_block(struct plan *plan, const struct device *device)
{
    struct copy_geometry *geometry = &plan->geometry;
    struct copy_variant *variant = &plan->request.variant;
    int64_t threads = volume(plan->launch.block);
    if (threads > device->threads_per_block) {
        variant->changes |= COPY_FLAT_BLOCK | COPY_CUT_BLOCK;
        geometry->pieces = (uint32_t)(round_up(threads, SMALL_BLOCK) / SMALL_BLOCK);
        threads = SMALL_BLOCK;
    } else if (plan->launch.block[2] > (uint32_t)device->max_block[2]) {
        variant->changes |= COPY_FLAT_BLOCK;
    } else if (threads > plan->request.kernel.max_threads) {
        variant->changes |= COPY_FEWER_REGISTERS;
    }
    if (variant->changes & COPY_FLAT_BLOCK)
        memcpy(geometry->block, (uint32_t[]){(uint32_t)threads, 1, 1}, sizeof geometry->block);
    variant->max_threads = threads > SMALL_BLOCK ? (unsigned)round_up(threads, THREAD_STEP) : 0;
}

/* A dimension that is still too large is left as UINT32_MAX. */
static void plan_grid(struct plan *plan, const struct device *device)
{
    uint32_t *grid = plan->geometry.grid;
    grid[0] = (uint32_t)least(product(grid[0], plan->geometry.pieces), UINT32_MAX);
    if (grid[1] <= (uint32_t)device->max_grid[1] && grid[2] <= (uint32_t)device->max_grid[2])
        return;
    int64_t rows = product(grid[1], grid[2]), layers = (rows - 1) / device->max_grid[1] + 1;
    plan->request.variant.changes |= COPY_FOLDED_GRID;
    grid[1] = (uint32_t)((rows - 1) / layers + 1);
    grid[2] = (uint32_t)least(layers, UINT32_MAX);
}

static bool is_too_large_to_cooperate(const struct repair *repair, const struct plan *plan)
{
    const struct kernel *kernel = &plan->request.kernel;
    struct launch launch = plan->launch;
    if (repair->call->status || !launch.cooperative || launch.cluster[0] ||
        kernel->blocks_per_sm < 0)
        return repair->call->status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    launch.stream = repair->stream;
    return volume(launch.grid) >
           product(kernel->blocks_per_sm,
                   occupancy_of(&launch, kernel, &repair->resources->device).multiprocessors);
}

/* False unless the launch breaks a limit that a copy can get past, and no other. */
static bool make_plan(const struct repair *repair, struct plan *plan)
{
    const struct call *call = repair->call;
    const struct device *device = &repair->resources->device;
    struct copy_request *request = &plan->request;
    struct launch *launch = &plan->launch;
    launch_decode(call, launch);
    request->handle = launch->known && device->known ? kernel_handle(call) : NULL;
    kernel_measure(&request->kernel, request->handle,
                   launch->cooperative ? volume(launch->block) : 0, launch->shared);
    if (!request->kernel.measured || has_other_fault(plan))
        return false;
    request->variant = (struct copy_variant){0};
    request->dynamic_shared = (int)launch->shared;
    plan->geometry.pieces = 1;
    memcpy(plan->geometry.grid, launch->grid, sizeof launch->grid);
    memcpy(plan->geometry.block, launch->block, sizeof launch->block);
    plan_block(plan, device);
    plan_grid(plan, device);
    unsigned changes = request->variant.changes;
    request->variant.changes |= launch->cooperative ? COPY_PHASES : 0;
    plan->status = call->function->library == LIBRARY_CUDART ? cudaErrorInvalidConfiguration
                   : !changes                        ? CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
                   : changes == COPY_FEWER_REGISTERS ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
                                                     : CUDA_ERROR_INVALID_VALUE;
    return changes || is_too_large_to_cooperate(repair, plan);
}

/* What stands in the way whatever the PTX holds, or NULL. */
static const char *obstacle(const struct repair *repair, const struct plan *plan)
{
    const struct launch *launch = &plan->launch;
    const int *most_blocks = repair->resources->device.max_grid;
    if (volume(launch->cluster) > 1 || plan->request.kernel.cluster[0])
        return "it uses clusters";
    if (launch->attributes & ~dispensable_attributes)
        return "it has a launch attribute that cuwhy cannot pass on to a copy";
    if (plan->geometry.grid[0] > (uint32_t)most_blocks[0] ||
        plan->geometry.grid[2] > (uint32_t)most_blocks[2])
        return "it has more blocks than one grid can hold";
    return NULL;
}

static enum status_class predict(struct repair *repair)
{
    struct plan plan;
    if (!make_plan(repair, &plan))
        return STATUS_OTHER;
    repair->predicted_status = plan.status;
    return STATUS_INVALID;
}

/* With --fix it runs even where it will decline, so that the finding can say why. */
static enum fit fit(struct repair *repair)
{
    struct plan plan;
    bool is_offer = !repair->injections;
    /* By now the runtime has stored the error, for cudaGetLastError. */
    if (!is_offer && repair->call->status && repair->call->function->library == LIBRARY_CUDART)
        return FIT_NONE;
    if (!make_plan(repair, &plan))
        return FIT_NONE;
    return !is_offer || (!obstacle(repair, &plan) && copy_can_be_written(repair, &plan.request))
               ? FIT_SURE
               : FIT_NONE;
}

static void describe(struct repair *repair, const struct plan *plan, const struct loaded_copy *copy,
                     int64_t scratch)
{
    unsigned changes = copy->variant.changes;
    repair_say(repair, "ran as a copy compiled from its PTX");
    if (changes & COPY_CUT_BLOCK)
        repair_say(repair, ", with each block of %" PRId64 " threads cut into %u of %d",
                   volume(plan->launch.block), plan->geometry.pieces, SMALL_BLOCK);
    else if (changes & COPY_FLAT_BLOCK)
        repair_say(repair, ", with each block of %s laid out along x",
                   dimensions(plan->launch.block).text);
    if (changes & COPY_FOLDED_GRID)
        repair_say(repair, ", with its grid of %s laid out as %s",
                   dimensions(plan->launch.grid).text, dimensions(plan->geometry.grid).text);
    if (changes & COPY_FEWER_REGISTERS)
        repair_say(repair, ", with few enough registers for %u threads", copy->variant.max_threads);
    if (changes & COPY_PHASES)
        repair_say(
            repair,
            ", with all %" PRId64
            " blocks launched again after each grid barrier, and %s of scratch for their state",
            volume(plan->launch.grid), byte_size((uint64_t)scratch).text);
}

static void run(struct repair *repair)
{
    struct plan plan;
    if (!make_plan(repair, &plan))
        return;
    if (obstacle(repair, &plan)) {
        repair_fail(repair, "%s", obstacle(repair, &plan));
        return;
    }
    const struct loaded_copy *copy = loaded_copy_get(repair, &plan.request);
    if (copy)
        describe(repair, &plan, copy, copy_launch(repair, copy, &plan.launch, &plan.geometry));
}

const struct rewrite relaunch_in_driver = {
    .name = "launch",
    .calls = LAUNCHES,
    .answers = "launch.cooperative-grid launch.block-size launch.grid-size launch.registers",
    .may_predict = driver_may_refuse,
    .predict = predict,
    .fit = fit,
    .run = run,
};

const struct rewrite relaunch_in_runtime = {
    .name = "launch",
    .calls = LAUNCHES,
    .answers = "launch.block-size launch.grid-size",
    .may_predict = runtime_may_refuse,
    .predict = predict,
    .fit = fit,
    .run = run,
};
