/* The fatbins inside a loaded object. Runtimes before CUDA 12 load them through the driver's
 * private export table, so one with no code for the GPU fails without any call that we can see. */
#pragma once

#include "devcode/fatbin.h"

struct device_code {
    const char *path;
    /* How many fatbins have kernels; how many of those have or may have a cubin for the GPU; and
     * how many certainly have no code for it. */
    unsigned fatbins, with_machine_code, unusable;
    struct targets targets;
};

/* Scans the fatbins of the loaded object that contains `address`. */
void device_code_scan(const void *address, int sm, struct device_code *code);

/* Marks an object that has been scanned, or whose runtime loads code through the public API. */
void device_code_skip_scan(const void *address);
bool device_code_is_skipped(const void *address);

/* Adds the targets of an image in memory, with or without nvcc's wrapper around it. */
void device_code_targets(const void *image, struct targets *targets);
