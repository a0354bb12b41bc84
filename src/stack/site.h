/* A call site's record: a backtrace without the unused room. */
#pragma once

#include "stack/backtrace.h"

/* Only inside store_update. Returns the site, or 0 if the store is full. */
uint32_t site_add(const struct backtrace *trace, bool backward);

/* A backtrace for use inside store_update, whose caller may have little stack. */
struct backtrace *site_scratch(void);
