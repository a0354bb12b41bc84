/* glibc 2.35 added _dl_find_object, which finds the object at an address without the loader's lock.
 * It finds an object only after the loader has relocated it. */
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

/* Returns 0 if an object contains the address. */
typedef int object_finder(const void *address, struct found_object *found);

/* NULL before glibc 2.35. */
object_finder *loaders_finder(void);
