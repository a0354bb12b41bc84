/* The PTX in what a program gave the driver to load. */
#pragma once

#include "devcode/fatbin.h"

#include <stddef.h>

image_reader read_image_in_memory;

/* The bytes to keep of an image, so that its PTX can be read after the program has freed it. 0
 * where it has no PTX, or too much. */
size_t ptx_image_bytes(image_reader *read, const void *source);

/* Whether it is nvcc's wrapper, whose fatbins stay in their object's read-only data. */
bool is_fatbin_wrapper(const void *image);

/* `text` is freed when this returns. False ends the visit. */
typedef bool ptx_visitor(const char *text, void *context);

/* Visits the PTX for the virtual architecture `sm`, one text for each object that the image was
 * linked from. `gpu` is the GPU's own. Returns why a text could not be read, or NULL. */
const char *ptx_image_visit(const void *image, int sm, int gpu, ptx_visitor *visit, void *context);
