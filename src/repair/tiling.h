/* A problem cut into pieces along up to four axes. */
#pragma once

#include "repair/repair.h"

enum axis { AXIS_M, AXIS_N, AXIS_K, AXIS_BATCH, AXES };

/* More would look like a hang. */
enum { PIECE_LIMIT = 1 << 20 };

struct tiling {
    int64_t whole[AXES], piece[AXES];
    int64_t finest[AXES]; /* no piece is cut smaller; `whole` where the axis cannot be cut */
};

struct tile {
    int64_t at[AXES], size[AXES];
};

/* False where it is as fine as it can be. Large pieces stay multiples of 16, to keep alignment. */
bool tiling_halve(struct tiling *tiling, enum axis axis);

int64_t tiling_count(const struct tiling *tiling);

static inline bool tiling_cuts(const struct tiling *tiling, enum axis axis)
{
    return tiling->piece[axis] < tiling->whole[axis];
}

/* Along k first, so that a tile of the output is finished before the next. The first is as large
 * as any. */
struct tile tiling_tile(const struct tiling *tiling, int64_t index);

/* "in 4 pieces of at most n = 65536" */
void tiling_say(struct repair *repair, const struct tiling *tiling, const char *const names[AXES]);

/* Whether the call failed in a way that can depend on its size. */
static inline bool tiling_may_help(const struct repair *repair)
{
    return repair->failure != STATUS_OTHER && repair->failure != STATUS_NOT_INITIALIZED;
}

typedef void tiled_work(struct repair *repair, const struct tiling *tiling, const void *context);

/* Tries ever smaller pieces until the first is accepted, and remembers that size. `tiling` is tried
 * as it is where it already cuts something. */
void tiling_search(struct repair *repair, struct tiling tiling, tiled_work *work,
                   const void *context);

/* The cached failure of similar calls that were no larger on any axis, or STATUS_OTHER. */
enum status_class tiling_recall(const struct repair *repair, const struct tiling *tiling);

/* Whether tiling may help, and an operand's indices may overflow an int. */
bool is_past_32_bits(const struct repair *repair);
