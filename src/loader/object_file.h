/* The file that a loaded object came from. The loader's name for it may be relative to a folder
 * that the program has left, or lead to a later build. */
#pragma once

#include "loader/objects.h"

#include <limits.h>

/* Tells builds apart, also where they are loaded from one path at one address. */
uint64_t object_fingerprint(const struct object *object);

/* A path that now leads to the very build that is loaded. False where there is none. */
bool object_file(const struct object *object, char path[PATH_MAX]);
