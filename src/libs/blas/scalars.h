/* alpha and beta in a plan's type, and the 1 that stands for beta after the first piece along k. */
#pragma once

#include "libs/blas/panels.h"
#include "repair/copy.h"

enum { ALPHA, BETA, ONE, SCALARS };

struct scalars {
    int type;
    bool device_mode;
    const void *addresses[SCALARS];
    struct element on_host[SCALARS];
    uintptr_t on_device; /* scratch for as many */
};

int64_t scalars_bytes(const struct product *product, const struct plan *plan, bool cuts_k);

/* The handle's pointer mode is never changed: scalars on the device are converted there. */
void scalars_prepare(struct repair *repair, const struct product *product, const struct plan *plan,
                     struct scalars *scalars);

void scalars_apply(const struct scalars *scalars, bool adds_to_earlier, struct product *piece);
