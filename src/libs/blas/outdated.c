#include "libs/blas/outdated.h"

#include "libs/blas/blas.h"
#include "loader/objects.h"
#include "util/registry.h"

#include <cublas_v2.h>

bool may_mean_no_kernel(int status)
{
    return status == CUBLAS_STATUS_EXECUTION_FAILED || status == CUBLAS_STATUS_ARCH_MISMATCH;
}

int64_t copy_release(const void *function)
{
    static struct registry releases = REGISTRY(int64_t, 64);
    struct object object;
    int64_t number = 0;
    if (!object_of_code(function, &object))
        return 0;
    const void *key = (const void *)(uintptr_t)object_key(&object);
    if (!registry_get(&releases, key, &number)) {
        struct release release = release_of(LIBRARY_CUBLAS, function);
        number = release_number(&release);
        registry_put(&releases, key, &number);
    }
    return number;
}

void copy_device_code(const void *function, int sm, struct device_code *code)
{
    static struct registry scans = REGISTRY(struct device_code, 64);
    struct object object;
    *code = (struct device_code){.path = ""};
    if (!object_of_code(function, &object))
        return;
    const void *key = (const void *)(uintptr_t)hash_mix(object_key(&object), (uint64_t)sm);
    if (!registry_get(&scans, key, code)) {
        device_code_scan(function, sm, code);
        registry_put(&scans, key, code);
    }
    code->path = object_path(&object);
}

static bool code_is_outdated(const struct device_code *code, int sm)
{
    return code->unusable && !code->with_machine_code && targets_end_before(&code->targets, sm);
}

bool copy_is_outdated(const void *function, int sm)
{
    struct device_code code;
    copy_device_code(function, sm, &code);
    return code_is_outdated(&code, sm);
}

const char *install_command(int driver_version)
{
    return driver_version >= 13000   ? "pip install nvidia-cublas"
           : driver_version >= 12000 ? "pip install nvidia-cublas-cu12"
                                     : "pip install nvidia-cublas-cu11";
}

static bool too_old(const struct facts *facts, struct finding *finding)
{
    const struct device_code *code = &facts->library_code;
    if (!code_is_outdated(code, facts->device.sm))
        return false;
    say(finding, "%s%s, %s %s, is too old for this GPU, which is sm_%d: ",
        facts->release.major ? "cuBLAS " : "this cuBLAS",
        facts->release.major ? release_version(&facts->release).text : "",
        facts->library_is_static ? "linked into" : "in", file_name(code->path), facts->device.sm);
    say(finding, "that file's machine code ends at sm_%d, and %u of its %u fatbins %s no PTX",
        targets_latest_cubin(&code->targets), code->unusable, code->fatbins,
        code->unusable == 1 ? "has" : "have");
    finding->repair = newer_library.name;
    finding->supersedes = "module.no-code";
    return advise(finding,
                  "run with --fix, which sends its calls to a newer cuBLAS (if there is none: %s), "
                  "or install a build for a CUDA release that supports this GPU",
                  install_command(facts->device.driver_version));
}

const struct rule outdated_rules[] = {
    {"library.too-old", ROUTINES, ON_LIMITS, too_old},
    {0},
};
