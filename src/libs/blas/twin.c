#include "libs/blas/twin.h"

#include "libs/blas/outdated.h"
#include "loader/objects.h"
#include "state/handles.h"
#include "state/helper_thread.h"
#include "state/objects.h"

#include <cublas_v2.h>
#include <stdlib.h>

#define NEWER(twin, name) ((__typeof__(&(name)))sibling_symbol((twin)->newer->inside, #name))

static struct lock lock;
static struct twin *twins;

static struct twin *find(const struct twin *like)
{
    lock_take(&lock);
    struct twin *twin = twins;
    while (twin && (twin->original != like->original || twin->context != like->context ||
                    twin->newer != like->newer))
        twin = twin->next;
    lock_release(&lock);
    return twin;
}

/* A twin dies with its context. */
static bool is_alive(const struct twin *twin)
{
    const struct tracked *record = tracker_find(OBJECT_HANDLE, twin->handle);
    return record && record->lifetime == LIVE;
}

/* A library's first handle makes it open the driver, which would clear the program's dlerror. */
static void create(void *argument)
{
    struct twin *twin = argument;
    cublasHandle_t made;
    if (NEWER(twin, cublasCreate_v2)(&made) == CUBLAS_STATUS_SUCCESS)
        twin->handle = made;
}

/* Its record lets other repair code ask it for its modes, and tells when its context has ended. */
static void track(const struct twin *twin)
{
    struct tracked *context = current_context(this_thread);
    tracker_add(
        &(struct tracked){.kind = OBJECT_HANDLE,
                          .handle = twin->handle,
                          .context = context && context->parent ? context->context : context,
                          .ordinal = context ? context->ordinal : -1,
                          .library.type = libraries[LIBRARY_CUBLAS]->handle_types});
}

struct twin *twin_of(struct repair *repair, const void *original, const struct newer *newer)
{
    struct twin wanted = {
        .original = original, .newer = newer, .context = repair->resources->context};
    struct twin *twin = find(&wanted);
    if (twin && is_alive(twin))
        return twin;
    if (!repair_needs_live_stream(repair))
        return NULL;
    if ((twin = malloc(sizeof *twin))) {
        *twin = wanted;
        run_on_helper_thread(create, twin);
    }
    if (!twin || !twin->handle) {
        free(twin);
        repair_fail(repair, "cuBLAS %s could not make a handle",
                    release_version(&newer->release).text);
        return NULL;
    }
    track(twin);
    lock_take(&lock);
    twin->next = twins;
    twins = twin;
    lock_release(&lock);
    return twin;
}

/* From cuBLAS 11 on, CUBLAS_TENSOR_OP_MATH lets an f32 product run with 10 bits of mantissa on any
 * GPU and for any shape, so it is never passed on. Earlier releases know no flags, and get the one
 * that keeps partial sums in the compute type. */
static int math_mode_for_twin(const struct call *call, int mode)
{
    enum { TENSOR_OP_MATH = 1, WITHOUT_FLAGS = 15 };
    if (copy_release(call->real) < RELEASE(11, 0, 0))
        return CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    return (mode & WITHOUT_FLAGS) == TENSOR_OP_MATH ? mode & ~WITHOUT_FLAGS : mode;
}

static bool set_mode(struct repair *repair, const struct twin *twin, const char *setter, int value)
{
    int (*set)(void *, int) = sibling_symbol(twin->newer->inside, setter);
    return (set && set(twin->handle, value) == 0) ||
           repair_fail(repair, "the newer cuBLAS refused %s(%d)", setter, value);
}

/* For a mode that only some releases have. Where one lacks it, it keeps its default. */
static bool copy_optional_mode(struct repair *repair, const struct twin *twin, const char *getter,
                               const char *setter)
{
    int value = 0;
    return !handle_ask(repair->call, getter, &value) ||
           (!value && !sibling_symbol(twin->newer->inside, setter)) ||
           set_mode(repair, twin, setter, value);
}

bool twin_follow(struct repair *repair, const struct twin *twin)
{
    int pointer_mode, math_mode = 0;
    if (!handle_ask(repair->call, "cublasGetPointerMode_v2", &pointer_mode) ||
        !handle_ask(repair->call, "cublasGetMathMode", &math_mode))
        return repair_fail(repair, "its cuBLAS does not tell the handle's modes");
    if (NEWER(twin, cublasSetStream_v2)(twin->handle, repair->stream))
        return repair_fail(repair, "the newer cuBLAS refused its stream");
    return set_mode(repair, twin, "cublasSetPointerMode_v2", pointer_mode) &&
           set_mode(repair, twin, "cublasSetMathMode",
                    math_mode_for_twin(repair->call, math_mode)) &&
           copy_optional_mode(repair, twin, "cublasGetAtomicsMode", "cublasSetAtomicsMode") &&
           copy_optional_mode(repair, twin, "cublasGetSmCountTarget", "cublasSetSmCountTarget");
}

static struct twin *unlink_twin_of(const void *original)
{
    lock_take(&lock);
    struct twin **link = &twins;
    while (*link && (*link)->original != original)
        link = &(*link)->next;
    struct twin *twin = *link;
    if (twin)
        *link = twin->next;
    lock_release(&lock);
    return twin;
}

void twins_release(const struct call *call)
{
    for (struct twin *twin; (twin = unlink_twin_of(call_handle(call))); free(twin)) {
        if (!is_alive(twin))
            continue;
        tracker_drop(OBJECT_HANDLE, twin->handle, tracker_serial);
        if (!newer_is_shutting_down())
            NEWER(twin, cublasDestroy_v2)(twin->handle);
    }
}
