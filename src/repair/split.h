/* tile, for routines other than a product: repeats the call on parts of its batch, or of a
 * dimension along which the results are independent. Each library has its own rewrite. */
#pragma once

#include "repair/tiling.h"

/* One piece, unless a size is known to fail. False if the call cannot be split. */
bool split_plan(const struct repair *repair, struct tiling *tiling);

/* One piece for each member of the batch. */
struct tiling split_by_member(const struct repair *repair);

enum fit split_fit(const struct repair *repair, const struct tiling *tiling);
void split_say(struct repair *repair, const struct tiling *tiling);

/* The call for one piece. `function` names another function to call, or is NULL. */
void split_request(const struct repair *repair, const char *function, struct tile tile,
                   struct request *request);
