/* To explain "no kernel image is available", cuwhy parses a fatbin, cubin or PTX for the GPUs that
 * it was built for. The image may be damaged, so every read goes through a checked callback. */
#pragma once

#include "devcode/targets.h"

#define FATBIN_MAGIC 0xba55ed50u

/* Reads bytes of an image in memory or in a file. Returns false past its end. */
typedef bool image_reader(const void *source, uint64_t offset, void *to, size_t size);

/* Adds the targets of the fatbin, cubin or PTX text at the start of `source`.
 * Returns a fatbin's size, and 1 for the other two. For anything else, a damaged one or one past
 * the limits, it adds nothing and returns 0. */
uint64_t image_targets(image_reader *read, const void *source, struct targets *targets);

/* Like image_targets, for fatbins only. Sets `*empty`, if given, for a fatbin without kernels: nvcc
 * adds one for its default architecture to every program that it links. */
uint64_t fatbin_targets(image_reader *read, const void *source, struct targets *targets,
                        bool *empty);
