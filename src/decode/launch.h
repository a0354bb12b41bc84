/* Any kernel launch, through the runtime or the driver. */
#pragma once

#include "api/call.h"

struct launch {
    bool known;
    uint32_t grid[3], block[3], cluster[3]; /* a cluster of 0 where none is asked for */
    uint64_t shared;
    bool cooperative;
    void *stream;
};

void launch_decode(const struct call *call, struct launch *launch);

/* Where a launch function has its arguments. */
struct launch_form {
    const struct parameter *kernel, *grid, *shared, *stream, *configuration;
    bool cooperative;
};

struct launch_form launch_form_of(const struct function *function);

/* Quick, for a launch that has just succeeded, so that its pointers need no check. */
void launch_decode_accepted(const struct call *call, const struct launch_form *form,
                            struct launch *launch);

int64_t volume(const uint32_t xyz[3]);
struct phrase dimensions(const uint32_t xyz[3]);
