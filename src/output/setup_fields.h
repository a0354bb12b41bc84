#pragma once

#include "state/facts.h"

/* What `cuwhy repro` needs besides the arguments: what they point to, and the handle's modes.
 * Nothing here waits for the GPU or reads a matrix. */
void fields_of_setup(struct text *json, const struct facts *facts);
