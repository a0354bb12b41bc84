#pragma once

#include "libs/blas/panels.h"

/* Whether a product's types are known to be refused, by the library or on this GPU. */
bool upcast_is_needed(const struct repair *repair);

/* The fastest types that hold all that the product's do. False where there are none. */
bool upcast_plan(const struct repair *repair, const struct product *product, struct plan *plan);
