/* Reads /etc/ld.so.cache. */
#pragma once

#include "cli/doctor_file.h"

struct cached_library {
    const char *name, *path;
};

/* In the loader's order of preference. False past the last, and where there is no cache. */
bool cached_library(uint32_t index, struct cached_library *library);

/* Like cached_library, for a cache in memory that starts with the magic string. */
bool cache_entry(struct span cache, uint32_t index, struct cached_library *library);
