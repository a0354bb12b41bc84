/* The loader lists an object before it has relocated it. Until then a call into it crashes, so
 * whoever finds a function by searching the list must ask here first. Takes no loader's lock. */
#pragma once

#include "loader/objects.h"

/* Call it inside objects_search. */
bool object_is_relocated(const struct object *object);
