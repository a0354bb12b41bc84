/* library: a call of a cuBLAS that is older than the GPU goes to a newer cuBLAS. */
#include "libs/blas/redirect.h"

#include "api/types.h"
#include "libs/blas/blas.h"
#include "libs/blas/lt.h"
#include "libs/blas/outdated.h"
#include "libs/blas/panels.h"
#include "libs/blas/twin.h"
#include "loader/driver.h"
#include "loader/objects.h"
#include "output/paragraph.h"
#include "repair/nested_call.h"
#include "repair/preflight_cache.h"
#include "state/objects.h"
#include "util/registry.h"

#include <cublas_v2.h>

/* The first release whose arguments are known to mean what they do now, but for the compute type;
 * and the first with today's compute types. */
#define FIRST_KNOWN RELEASE(9, 0, 0)
#define FIRST_MODERN RELEASE(11, 0, 0)

static struct registry failed_copies = REGISTRY(bool, 64);

static const void *key_of_copy(const void *function)
{
    struct object object;
    return object_of_code(function, &object) ? (const void *)(uintptr_t)object_key(&object) : NULL;
}

/* cuBLAS 9 and 10 pick kernels that they cannot launch. A later release may fall back on its PTX,
 * so its calls are left alone until one of them has failed. */
static bool is_expected_to_fail(const void *function, int sm)
{
    int64_t release = copy_release(function);
    bool failed;
    return release >= FIRST_KNOWN &&
           (release < FIRST_MODERN ||
            registry_get(&failed_copies, key_of_copy(function), &failed)) &&
           copy_is_outdated(function, sm);
}

/* Before cuBLAS 11 the compute type is a cudaDataType, and today's values are errors. */
static bool arguments_carry_over(const struct call *call)
{
    const struct parameter *compute = call_parameter(call, "computeType");
    if (!equal(handle_type_of(call->function)->name, "cublas") ||
        copy_release(call->real) < FIRST_KNOWN)
        return false;
    if (!compute || copy_release(call->real) >= FIRST_MODERN)
        return true;
    int given = (int)argument_integer(call, compute);
    return compute_meant(given) != given;
}

static bool may_apply(const struct repair *repair)
{
    return handle_type_of(repair->call->function) && arguments_carry_over(repair->call);
}

static const struct newer *newer_for(const struct repair *repair)
{
    struct device device = repair->resources->device;
    DRIVER(cuDriverGetVersion, &device.driver_version);
    return newer_than(repair->call->real, &device);
}

/* With no newer library the old one gets the call, which it may well accept. Finding one means
 * loading it, so nothing is predicted where a repair is only being suggested. */
static enum status_class predict(struct repair *repair)
{
    if (!repair->injections || !may_apply(repair) ||
        !is_expected_to_fail(repair->call->real, repair->resources->device.sm))
        return STATUS_OTHER;
    const struct newer *newer = newer_for(repair);
    return newer && newer->inside ? STATUS_EXECUTION : STATUS_OTHER;
}

static enum fit fit(struct repair *repair)
{
    const struct call *call = repair->call;
    if (!call->status)
        return predict(repair) ? FIT_SURE : FIT_NONE;
    if (!may_mean_no_kernel(call->status) || !may_apply(repair) ||
        !copy_is_outdated(call->real, repair->resources->device.sm))
        return FIT_NONE;
    return repair->injections ? FIT_SURE : FIT_MAYBE;
}

static void begin_on_twin(const struct call *call, const struct twin *twin, struct request *request)
{
    request_begin(request, call->function, sibling_symbol(twin->newer->inside, call_name(call)));
    request_inherit(request, call);
    request->call.role = call->role;
    /* An algorithm's number names a kernel of its own release, and those for tensor cores would
     * let the newer one narrow f32 operands. */
    REQUEST_SET(request, {"handle", ADDRESS(twin->handle)}, {"algo", CUBLAS_GEMM_DEFAULT},
                {"computeType", compute_meant((int)call_integer(call, "computeType", 0))});
}

/* The request stands in for the program's call, so that a product avoids the newer release's known
 * bugs, and adds no allocation to a graph, just as in any other repair. */
static void run_request(struct repair *repair, struct request *request)
{
    struct call *original = repair->call;
    struct product product;
    repair->call = &request->call;
    if (request_is_ready(request) && product_decode(repair, &product) &&
        lt_must_choose(repair, &product)) {
        struct plan plan = plan_unchanged(&product);
        panels_run(repair, &product, &plan, product_tiling(&product));
    } else {
        repair->writing = true;
        nested_call_run(repair, request);
    }
    repair->call = original;
}

static void run_on_twin(struct repair *repair, struct twin *twin)
{
    struct request request;
    begin_on_twin(repair->call, twin, &request);
    lock_take(&twin->lock);
    if (twin_follow(repair, twin))
        run_request(repair, &request);
    lock_release(&twin->lock);
    /* Such a library's launches may not be seen, so its failure may have come after some. */
    repair->fix.wrote |= twin->newer->is_deep_bound && !request.call.injected &&
                         may_mean_no_kernel(request.call.status);
}

/* If `tile` then repairs the call, no finding will carry this advice. */
static void fail_for_lack(struct repair *repair, const char *problem)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    repair_fail(repair, "%s", problem);
    if (repair_may(repair, "tile") && !atomic_flag_test_and_set(&warned))
        warn_user("cannot replace a cuBLAS that is too old for this GPU: %s", problem);
}

static void note_failure(const struct call *call)
{
    registry_put(&failed_copies, key_of_copy(call->real), &(bool){true});
    preflight_cache_clear();
}

static void run(struct repair *repair)
{
    const struct newer *newer = newer_for(repair);
    if (!newer || !newer->inside) {
        fail_for_lack(repair, newer ? newer->problem : "there is no memory");
        return;
    }
    if (newer_is_shutting_down()) {
        repair_fail(repair, "the program is exiting, and the newer cuBLAS has shut down");
        return;
    }
    if (repair->call->status && !repair->call->injected)
        note_failure(repair->call);
    struct twin *twin = twin_of(repair, call_handle(repair->call), newer);
    if (!twin)
        return;
    repair_say(repair, "ran in cuBLAS %s, %s", release_version(&newer->release).text,
               newer->release.path);
    run_on_twin(repair, twin);
}

const struct rewrite newer_library = {
    .name = "library",
    .calls = ROUTINES,
    .answers = "library.too-old module.no-code",
    .predict = predict,
    .fit = fit,
    .run = run,
};

void redirect_prepare(const struct call *call, const char *allowed)
{
    struct repair repair = {
        .call = (struct call *)call, .allowed = allowed, .resources = current_resources()};
    if (!repair.resources || !repair_may(&repair, newer_library.name) ||
        !equal(handle_type_of(call->function)->name, "cublas") ||
        !is_expected_to_fail(call->real, repair.resources->device.sm))
        return;
    const struct newer *newer = newer_for(&repair);
    if (newer && newer->inside)
        twin_of(&repair, object_made_by(call), newer);
}
