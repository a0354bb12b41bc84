/* Finds the file of a loaded object. The loader's path may be relative to an earlier working
 * directory, or the file may have been rebuilt since it was loaded. */
#pragma once

#include "loader/objects.h"

#include <limits.h>

/* Tells builds apart, also where they are loaded from one path at one address. */
uint64_t object_fingerprint(const struct object *object);

/* Finds a path to the same build as is loaded. Returns false if there is none. */
bool object_file(const struct object *object, char path[PATH_MAX]);
