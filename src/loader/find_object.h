/* glibc's _dl_find_object, from 2.35 on: the object at an address, found without the loader's lock.
 * The loader enters an object there once it has relocated it. */
#pragma once

#include <link.h>

/* struct dl_find_object on the 64-bit processors, which older headers lack. */
struct found_object {
    uint64_t flags;
    void *start, *end;
    struct link_map *map;
    const void *eh_frame_header;
    uint64_t reserved[7];
};

/* Returns 0 where there is one. */
typedef int object_finder(const void *address, struct found_object *found);

/* NULL before glibc 2.35. */
object_finder *loaders_finder(void);
