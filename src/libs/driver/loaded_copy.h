/* The copy of a kernel in one context: found in its PTX, rewritten, compiled once, and kept. */
#pragma once

#include "devcode/kernel_copy.h"
#include "repair/repair.h"
#include "state/kernel.h"

struct loaded_copy {
    uint64_t kernel_serial; /* the original's, in the tracker */
    struct copy_variant variant;
    char error[sizeof((struct ptx *)NULL)->error]; /* why there is none */
    CUfunction function, next_round;
    struct copy_needs needs;
    int dynamic_shared; /* that `function` is opted in to */

    unsigned parameter_count;
    struct copy_parameter {
        uint32_t offset, bytes;
    } * parameters;

    uintptr_t globals[MOST_GLOBALS];
    unsigned constant_count;
    struct copy_constant {
        CUdeviceptr original, copy;
        size_t bytes;
    } * constants;

    struct loaded_copy *next;
};

struct copy_request {
    void *handle;
    struct kernel kernel;
    struct copy_variant variant;
    int dynamic_shared;
};

/* NULL, with the reason in the repair, where there is none. */
const struct loaded_copy *loaded_copy_get(struct repair *repair,
                                          const struct copy_request *request);

/* Goes as far as the copy's text, and compiles nothing. */
bool copy_can_be_written(const struct repair *repair, const struct copy_request *request);
