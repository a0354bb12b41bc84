/* A launch's kernel as JSON, ready for a record. Naming a kernel takes microseconds, and must be
 * done while its module is loaded, so it is done once and kept. */
#pragma once

#include "state/thread.h"

struct kernel_fields {
    size_t name_length, length; /* of `json`: up to the end of the name, and in all */
    char json[];                /* ,"kernel":{"name":...,"symbol":...} */
};

/* By the handle or host stub that the launch was given. NULL where this thread has not launched
 * that kernel lately. Takes no lock. */
const struct kernel_fields *kernel_fields_known(const struct thread *thread, const void *handle);

/* Call on the private stack. The driver is asked only about an `accepted` handle; for others this
 * may return NULL. As the cache fills, the symbol is left out, and then the name too. */
const struct kernel_fields *kernel_fields_learn(struct thread *thread, const struct call *launch,
                                                const void *handle, bool accepted);
