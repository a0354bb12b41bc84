/* The fatbins inside a loaded object. Runtimes before CUDA 12 load them through the driver's
 * private export table, so one with no code for the GPU fails without any call that we can see. */
#pragma once

#include "devcode/fatbin.h"

struct device_code {
    const char *path;
    /* Those with kernels. For the GPU that was asked about, those that have or may have machine
     * code, and those that surely have nothing. */
    unsigned fatbins, with_machine_code, unusable;
    struct targets targets;
};

/* Of the object that holds `address`. */
void device_code_scan(const void *address, int sm, struct device_code *code);

/* An object needs no survey once it has had one, or where its runtime loads by public calls. */
void device_code_skip_scan(const void *address);
bool device_code_is_skipped(const void *address);

/* An image in this process's memory, with or without nvcc's wrapper around it. */
void device_code_targets(const void *image, struct targets *targets);
