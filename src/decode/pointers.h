/* Whether a call's pointers are where the GPU needs them. */
#pragma once

#include "decode/problem.h"
#include "state/device.h"
#include "state/memory.h"

enum pointer_fault {
    POINTER_IS_VALID,
    POINTER_ON_HOST,
    POINTER_UNMAPPED,
    POINTER_PAST_END,
    POINTER_ON_OTHER_GPU,
    POINTER_IN_WRONG_MODE, /* alpha, beta or a result, against the handle's pointer mode */
};

struct bad_pointer {
    enum pointer_fault fault;
    const char *function;
    struct phrase name; /* "A", "Aarray[3]", "alpha" */
    const void *address;
    struct memory memory;
    struct operand operand;
    const char *unless_zero; /* the scalar that would have kept it from being read, or NULL */
    int64_t bytes;           /* from `address` to the end of its last element */
};

/* From the first element to the end of the last, of one matrix or vector. 0 where it is unused. */
int64_t operand_bytes(const struct operand *operand);
/* The same to the end of a strided batch. */
int64_t operand_batch_bytes(const struct operand *operand, int64_t batch);

/* The address of one member of a batch, for which an array of pointers must be fetched. */
bool operand_member(const struct problem *problem, const struct operand *operand, int64_t index,
                    void *stream, const char **address);

/* Before a call, which may wait on `stream`. */
void pointers_check(const struct call *call, const struct problem *problem,
                    const struct device *device, void *stream, struct bad_pointer *bad_pointer);

/* After a fault. Memory may have been freed since, so only what was never right is found.
 * `only_suspect` says that no other work can have caused the fault. */
void pointers_check_after_fault(const struct call *call, bool device_mode, bool only_suspect,
                                const struct device *device, struct bad_pointer *bad_pointer);

/* For a copy or fill that the driver has refused. */
void pointers_check_copy(const struct call *call, struct bad_pointer *bad_pointer);
