/* Which GPUs a piece of device code can run on. */
#pragma once

#include "util/text.h"

enum code_kind { CODE_CUBIN, CODE_PTX, CODE_TILE_IR, CODE_LTO_IR, CODE_UNKNOWN };

struct target {
    uint16_t sm; /* 90 for sm_90; 0 for CODE_UNKNOWN */
    char suffix; /* 'a': this GPU alone; 'f': this GPU's family; or 0 */
    uint8_t kind;
};

struct targets {
    unsigned count;
    struct target list[48];
};

/* Whether a GPU runs some code, from worst to best. */
enum code_fit {
    CODE_FIT_NONE,
    CODE_FIT_UNCERTAIN, /* NVIDIA promises nothing, or cuwhy cannot read the code */
    CODE_FIT_JIT,       /* once the driver has compiled it */
    CODE_FIT_NATIVE,
};

/* Returns false if the list is full. */
bool targets_add(struct targets *targets, struct target target);

enum code_fit target_fit(struct target target, int sm);
enum code_fit targets_fit(const struct targets *targets, int sm);

/* False only where it is certain that none of them runs. */
static inline bool targets_run_on(const struct targets *targets, int sm)
{
    return targets_fit(targets, sm) != CODE_FIT_NONE;
}

/* Where the fit is CODE_FIT_UNCERTAIN, a clause that says why. */
const char *targets_doubt(const struct targets *targets, int sm);

/* The latest architecture that has machine code, or 0. */
int targets_latest_cubin(const struct targets *targets);

/* Whether there is machine code, and all of it is for earlier GPUs than this one. */
static inline bool targets_end_before(const struct targets *targets, int sm)
{
    return targets_latest_cubin(targets) && targets_latest_cubin(targets) < sm;
}

bool targets_are_all(const struct targets *targets, enum code_kind kind);

/* "sm_70, sm_80 and PTX for compute_80" */
void targets_describe(const struct targets *targets, struct text *text);
