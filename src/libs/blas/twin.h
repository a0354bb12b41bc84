/* One release of cuBLAS cannot use another's handle. So the program keeps its own, and cuwhy holds
 * a twin of it in the newer library, for each context in which it is used. */
#pragma once

#include "libs/blas/newer.h"
#include "repair/repair.h"

struct twin {
    void *handle;
    struct lock lock; /* held from copying the modes until the call has been made */

    const void *original;
    const struct newer *newer;
    unsigned long long context;
    struct twin *next;
};

/* Makes it if there is none yet, which a capture does not allow. NULL after failing the repair. */
struct twin *twin_of(struct repair *repair, const void *original, const struct newer *newer);

/* Gives the twin the stream and the modes of the repaired call's handle. Hold its lock. */
bool twin_follow(struct repair *repair, const struct twin *twin);

/* Destroys the twins of the handle that this call is about to destroy. */
void twins_release(const struct call *call);
