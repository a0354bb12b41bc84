/* Call sites by Python frames. The interpreter's memory is read directly, since a frame cannot
 * change while its thread is in a call. */
#pragma once

#include "stack/python_runtime.h"
#include "util/macros.h"

#include <stdatomic.h>

extern HIDDEN _Atomic(const struct python_runtime *) python_of_sites;

static inline bool python_sites_are_on(void)
{
    return python_of_sites;
}

/* Only inside store_update. Looks for a running interpreter, and says whether there is one. */
bool python_sites_start(void);

/* Forgets the interpreter and every cached site, so that the next call looks again. */
void python_sites_stop(void);

/* The site of the user's innermost frame, or else of the innermost. 0 if there is no frame. */
uintptr_t python_site(void);

/* Returns a site with the frames of `native` and all of the thread's Python frames. */
uintptr_t python_site_with_callers(uintptr_t native);
