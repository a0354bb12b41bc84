/* The part of a backtrace that is the user's own. */
#pragma once

#include "stack/backtrace.h"

/* Visits up to `limit` of the user's frames, innermost first, or the next best where none is
 * theirs. The second may be "which called NAME": the function by which they entered a framework.
 * nvcc gives a kernel's host stub the kernel's name, so `kernel` is left out. */
void place_visit(const struct backtrace *trace, const char *kernel, unsigned limit,
                 frame_visitor *visit, void *context);
