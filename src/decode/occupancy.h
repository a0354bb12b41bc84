/* How many blocks of a cooperative launch can be resident at once. */
#pragma once

#include "decode/launch.h"
#include "state/device.h"
#include "state/kernel.h"

struct occupancy {
    int multiprocessors; /* that the launch's stream may use: a green context has only some */
    int clusters;        /* that fit on those; 0 without clusters, and -1 where it is not known */
};

/* Only for a launch that the driver has found too large, and so has a real stream and kernel. */
struct occupancy occupancy_of(const struct launch *launch, const struct kernel *kernel,
                              const struct device *device);
