#include "devcode/targets.h"

#include "util/numbers.h"

#include <string.h>

static long rank(struct target target)
{
    return (long)target.kind << 24 | (long)target.sm << 8 | target.suffix;
}

bool targets_add(struct targets *targets, struct target target)
{
    unsigned at = 0;
    while (at < targets->count && rank(targets->list[at]) < rank(target))
        at++;
    bool known = at < targets->count && rank(targets->list[at]) == rank(target);
    if (known || targets->count == COUNT(targets->list))
        return known;
    memmove(targets->list + at + 1, targets->list + at, (targets->count++ - at) * sizeof target);
    targets->list[at] = target;
    return true;
}

/* Which code fits which GPU follows the CUDA Programming Guide: "Binary Compatibility", "PTX
 * Compatibility" and "Family-Specific Compatibility". CUDA 13 renamed Jetson Thor's architecture.
 */
enum { THOR_IN_CUDA_12 = 101, THOR = 110, OLDEST_GPU_FOR_TILE_IR = 80 };

/* NVIDIA does not say what sm_88 is, but its linker sets it apart just as it does sm_87. */
static bool is_tegra(int sm)
{
    return sm == 32 || sm == 53 || sm == 62 || sm == 72 || sm == 87 || sm == 88 ||
           sm == THOR_IN_CUDA_12 || sm == THOR;
}

static int family(int sm)
{
    return (sm == THOR_IN_CUDA_12 ? THOR : sm) / 10;
}

static bool is_renamed(struct target target, int sm)
{
    return target.sm == THOR_IN_CUDA_12 && sm == THOR;
}

static bool is_later_in_family(struct target target, int sm)
{
    return target.suffix != 'a' && sm > target.sm && family(sm) == family(target.sm);
}

/* The guide supports no binary compatibility on Tegra. Yet some of its drivers do load an sm_80
 * cubin on sm_87, and others refuse to, so neither answer can be given. */
static enum code_fit cubin_fit(struct target target, int sm)
{
    if (sm == target.sm)
        return CODE_FIT_NATIVE;
    if (!is_renamed(target, sm) && !is_later_in_family(target, sm))
        return CODE_FIT_NONE;
    return is_tegra(sm) || is_tegra(target.sm) ? CODE_FIT_UNCERTAIN : CODE_FIT_NATIVE;
}

static bool compiles_for(struct target target, int sm)
{
    if (!target.suffix)
        return sm >= target.sm;
    return sm == target.sm || is_renamed(target, sm) || is_later_in_family(target, sm);
}

enum code_fit target_fit(struct target target, int sm)
{
    switch (target.kind) {
    case CODE_CUBIN:
        return cubin_fit(target, sm);
    case CODE_PTX:
        return compiles_for(target, sm) ? CODE_FIT_JIT : CODE_FIT_NONE;
    case CODE_TILE_IR:
        /* The bytecode itself is portable, but its entry in a fatbin names an architecture. */
        if (compiles_for(target, sm))
            return CODE_FIT_JIT;
        return sm >= OLDEST_GPU_FOR_TILE_IR ? CODE_FIT_UNCERTAIN : CODE_FIT_NONE;
    case CODE_LTO_IR:
        return compiles_for(target, sm) ? CODE_FIT_UNCERTAIN : CODE_FIT_NONE;
    default:
        return CODE_FIT_UNCERTAIN;
    }
}

enum code_fit targets_fit(const struct targets *targets, int sm)
{
    enum code_fit best = CODE_FIT_NONE;
    for (unsigned i = 0; i < targets->count; i++) {
        enum code_fit fit = target_fit(targets->list[i], sm);
        best = fit > best ? fit : best;
    }
    return best;
}

static const char *doubt_of(struct target target, int sm)
{
    switch (target.kind) {
    case CODE_CUBIN:
        if (is_renamed(target, sm))
            return "its machine code is for sm_101, which is CUDA 12's name for this GPU";
        return "NVIDIA does not support machine code of another architecture on a Jetson (Tegra) "
               "GPU, or a Jetson's on another GPU";
    case CODE_TILE_IR:
        return "its Tile IR was built for another GPU, and the driver may not choose it";
    case CODE_LTO_IR:
        return "its LTO IR runs only once it has been linked for this GPU";
    default:
        return "some of its code is in a format that cuwhy cannot read";
    }
}

const char *targets_doubt(const struct targets *targets, int sm)
{
    for (unsigned i = 0; i < targets->count; i++)
        if (target_fit(targets->list[i], sm) == CODE_FIT_UNCERTAIN)
            return doubt_of(targets->list[i], sm);
    return "";
}

int targets_latest_cubin(const struct targets *targets)
{
    int latest = 0;
    for (unsigned i = 0; i < targets->count && targets->list[i].kind == CODE_CUBIN; i++)
        latest = targets->list[i].sm;
    return latest;
}

bool targets_are_all(const struct targets *targets, enum code_kind kind)
{
    return targets->count && targets->list[0].kind == kind &&
           targets->list[targets->count - 1].kind == kind;
}

void targets_describe(const struct targets *targets, struct text *text)
{
    static const char *const headings[] = {
        [CODE_CUBIN] = "",
        [CODE_PTX] = "PTX for ",
        [CODE_TILE_IR] = "Tile IR for ",
        [CODE_LTO_IR] = "LTO IR for ",
        [CODE_UNKNOWN] = "code in an unknown format",
    };
    for (unsigned i = 0; i < targets->count; i++) {
        struct target target = targets->list[i];
        if (i && target.kind == targets->list[i - 1].kind)
            text_add(text, ", ");
        else
            text_format(text, "%s%s", i ? " and " : "", headings[target.kind]);
        if (target.kind != CODE_UNKNOWN)
            text_format(text, "%s_%u%.1s", target.kind == CODE_CUBIN ? "sm" : "compute", target.sm,
                        &target.suffix);
    }
    if (!targets->count)
        text_add(text, "no GPU");
    else if (targets_are_all(targets, CODE_CUBIN))
        text_add(text, " and no PTX");
}
