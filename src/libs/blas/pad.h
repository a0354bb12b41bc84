#pragma once

#include "libs/blas/panels.h"

/* Adds the copies and padding that the plan's types need. Returns whether there are any. */
bool pad_plan(const struct product *product, struct plan *plan);
