/* How many blocks of a cooperative launch can be resident at once. */
#pragma once

#include "state/facts.h"

/* Only for a launch whose stream and kernel are valid. */
struct occupancy occupancy_of(const struct launch *launch, const struct kernel *kernel,
                              const struct device *device);
