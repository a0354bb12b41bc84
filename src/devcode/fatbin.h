/* Reads the targets of a fatbin, a cubin or PTX text. */
#pragma once

#include "devcode/targets.h"

#define FATBIN_MAGIC 0xba55ed50u

/* Reads bytes of an image, wherever it lives. False past its end. */
typedef bool image_reader(const void *source, uint64_t offset, void *to, size_t size);

/* Adds the targets of the fatbin, cubin or PTX text at the start of `source`.
 * Returns a fatbin's size, and 1 for the other two. For anything else, a damaged one or one past
 * the limits, it adds nothing and returns 0. */
uint64_t image_targets(image_reader *read, const void *source, struct targets *targets);

/* The same for a fatbin alone. Unless `empty` is NULL, it learns whether the fatbin has no kernel:
 * nvcc adds such a one to each program that it links, for its default GPU. */
uint64_t fatbin_targets(image_reader *read, const void *source, struct targets *targets,
                        bool *empty);
