/* tile, for routines other than a product: the same call on parts of its batch, or of a size along
 * which its results do not depend on each other. Each library has its own rewrite. */
#pragma once

#include "repair/tiling.h"

/* Uncut, but for sizes that are known to fail. False where the call cannot be cut. */
bool split_plan(const struct repair *repair, struct tiling *tiling);

/* One piece for each member of the batch. */
struct tiling split_by_member(const struct repair *repair);

enum fit split_fit(const struct repair *repair, const struct tiling *tiling);
void split_say(struct repair *repair, const struct tiling *tiling);

/* The call for one piece. `function` names another function to call, or is NULL. */
void split_request(const struct repair *repair, const char *function, struct tile tile,
                   struct request *request);
