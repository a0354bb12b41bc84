/* Whether a call's pointers are where the GPU needs them. */
#pragma once

#include "state/facts.h"

/* Runs before a call. May synchronize `stream`. */
void pointers_check(const struct call *call, const struct problem *problem,
                    const struct device *device, void *stream, struct bad_pointer *bad_pointer);

/* Runs after a fault. Memory may have been freed since, so it reports only pointers that were never
 * valid. `only_suspect` means that no other work can have caused the fault. */
void pointers_check_after_fault(const struct call *call, bool device_mode, bool only_suspect,
                                const struct device *device, struct bad_pointer *bad_pointer);

/* For a copy or fill that the driver has refused. */
void pointers_check_copy(const struct call *call, struct bad_pointer *bad_pointer);
