/* Loads the cuBLAS that takes the place of an outdated one. It stays out of the global scope, so
 * the program's symbols bind as they did, and is never unloaded. */
#pragma once

#include "loader/release.h"
#include "state/device.h"

struct newer {
    const void *inside; /* one of its functions, or NULL where none was found */
    struct release release;
    bool is_deep_bound;
    char problem[256]; /* why there is none, and how to get one */
};

/* Searches once for each outdated copy and architecture. NULL if there is no memory. */
const struct newer *newer_than(const void *old_function, const struct device *device);

/* Whether its destructors may have run. */
bool newer_is_shutting_down(void);
