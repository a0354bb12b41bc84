#pragma once

#include "util/text.h"

/* Whether LD_PRELOAD can hold this path. */
bool can_be_preloaded(const char *path);

/* Adds the path of a link to `folder`, made if need be, that LD_PRELOAD can hold and that no other
 * user can replace. False where there is no place for one. */
bool link_for_preload(const char *folder, struct text *link);
