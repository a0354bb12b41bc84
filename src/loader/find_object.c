#include "loader/find_object.h"

#include "loader/libc.h"

#include <stdbool.h>

object_finder *loaders_finder(void)
{
    static _Atomic(void *) finder;
    static atomic_bool missing;
    if (!missing && !next_definition(&finder, "_dl_find_object"))
        missing = true;
    return finder;
}
