#pragma once

#include "loader/objects.h"

/* Whether the object has cuBLAS linked into it, whose calls no preload can see. */
bool object_embeds_cublas(const struct object *object);
