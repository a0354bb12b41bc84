/* What can still be learned once a fault has killed the context. */
#pragma once

#include "diagnose/fault_kind.h"
#include "diagnose/pointers.h"

void fault_context_gather(int error, const struct device *device,
                          struct fault_context *fault_context);
