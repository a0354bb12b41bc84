/* The loader lists an object before it relocates it, and a call into it crashes until then. So code
 * that finds a function by searching the list must check here first. Takes no loader lock. */
#pragma once

#include "loader/objects.h"

/* Call it inside objects_search. */
bool object_is_relocated(const struct object *object);
