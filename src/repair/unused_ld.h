/* pad, for a leading dimension that is too short for the library, though no element is reached
 * through it: that of a single column, or of an empty matrix. Each library has its own rewrite. */
#pragma once

#include "repair/repair.h"

enum status_class unused_ld_predict(struct repair *repair);
enum fit unused_ld_fit(struct repair *repair);

/* Begins the same call with leading dimensions that the library takes, and says which. */
void unused_ld_request(struct repair *repair, struct request *request);
