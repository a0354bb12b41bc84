/* Launches a kernel's copy in place of the program's launch. The host never waits. */
#pragma once

#include "api/launch.h"
#include "libs/driver/loaded_copy.h"

struct copy_geometry {
    uint32_t grid[3], block[3];
    uint32_t pieces; /* of each of the program's blocks */
};

/* Returns the bytes of scratch that it took. */
int64_t copy_launch(struct repair *repair, const struct loaded_copy *copy,
                    const struct launch *asked, const struct copy_geometry *geometry);
