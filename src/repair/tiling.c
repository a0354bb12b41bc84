#include "repair/tiling.h"

#include "api/limits.h"
#include "repair/preflight_cache.h"
#include "util/registry.h"

enum { HALVING_LIMIT = 24 };

bool tiling_halve(struct tiling *tiling, enum axis axis)
{
    int64_t piece = tiling->piece[axis], half = parts_of(piece, 2);
    half = round_up(half, piece > 512 ? 256 : piece > 16 ? 16 : 1);
    tiling->piece[axis] = least(piece, most(half, tiling->finest[axis]));
    return tiling->piece[axis] < piece;
}

/* With k = 0 there is still one piece, which scales the output. */
static int64_t pieces_along(const struct tiling *tiling, enum axis axis)
{
    return tiling->whole[axis] ? parts_of(tiling->whole[axis], tiling->piece[axis])
                               : axis == AXIS_K;
}

int64_t tiling_count(const struct tiling *tiling)
{
    int64_t count = 1;
    for (int axis = 0; axis < AXES; axis++)
        count = product(count, pieces_along(tiling, axis));
    return count;
}

struct tile tiling_tile(const struct tiling *tiling, int64_t index)
{
    static const enum axis order[] = {AXIS_K, AXIS_M, AXIS_N, AXIS_BATCH};
    struct tile tile;
    for (size_t i = 0; i < COUNT(order); i++) {
        enum axis axis = order[i];
        int64_t count = most(pieces_along(tiling, axis), 1);
        tile.at[axis] = index % count * tiling->piece[axis];
        tile.size[axis] = least(tiling->piece[axis], tiling->whole[axis] - tile.at[axis]);
        index /= count;
    }
    return tile;
}

void tiling_say(struct repair *repair, const struct tiling *tiling, const char *const names[AXES])
{
    const char *joint = "";
    repair_say(repair, "in %" PRId64 " pieces of at most", tiling_count(tiling));
    for (int axis = 0; axis < AXES; axis++)
        if (tiling_cuts(tiling, axis)) {
            repair_say(repair, "%s %s = %" PRId64, joint, names[axis], tiling->piece[axis]);
            joint = ",";
        }
}

struct cached_tiling {
    struct tiling worked;
    enum status_class failure; /* STATUS_OTHER until it has happened twice: once may be chance */
};

static struct registry tiling_cache = REGISTRY(struct cached_tiling, 256);

static const void *kind_of_call(const struct repair *repair)
{
    const struct problem *problem = &repair->problem;
    uint64_t hash = hash_mix((uintptr_t)repair->call->function, repair->resources->context);
    hash = hash_mix(hash_mix(hash, (uint64_t)problem->transa), (uint64_t)problem->transb);
    FOR_EACH_OPERAND (operand, problem)
        hash = hash_mix(hash, (uint64_t)operand->type);
    return (const void *)(uintptr_t)hash_mix(hash, (uint64_t)problem->compute);
}

enum status_class tiling_recall(const struct repair *repair, const struct tiling *tiling)
{
    struct cached_tiling cached;
    if (!registry_get(&tiling_cache, kind_of_call(repair), &cached))
        return STATUS_OTHER;
    for (int axis = 0; axis < AXES; axis++)
        if (tiling->whole[axis] < cached.worked.whole[axis])
            return STATUS_OTHER;
    return cached.failure;
}

struct search {
    struct repair *repair;
    tiled_work *work;
    const void *context;
    struct fix first_failure;
};

/* Returns whether the search is over: the tiling worked, or output has been written. */
static bool attempt(struct search *search, const struct tiling *tiling)
{
    struct repair *repair = search->repair;
    if (tiling_count(tiling) < 2 || tiling_count(tiling) > PIECE_LIMIT)
        return false;
    search->work(repair, tiling, search->context);
    if (!repair_has_failed(repair) || repair->fix.wrote)
        return true;
    if (!*search->first_failure.error)
        search->first_failure = repair->fix;
    repair_start_over(repair);
    return false;
}

static bool attempt_cached(struct search *search, struct tiling tiling)
{
    struct cached_tiling cached;
    if (!registry_get(&tiling_cache, kind_of_call(search->repair), &cached))
        return false;
    for (int axis = 0; axis < AXES; axis++)
        if (tiling_cuts(&cached.worked, axis))
            tiling.piece[axis] =
                least(tiling.piece[axis], most(cached.worked.piece[axis], tiling.finest[axis]));
    bool over = attempt(search, &tiling);
    /* Running out of memory is transient, so it does not predict a failure. */
    if (over && !cached.failure && search->repair->failure != STATUS_NO_MEMORY) {
        cached.failure = search->repair->failure;
        registry_put(&tiling_cache, kind_of_call(search->repair), &cached);
        preflight_cache_clear();
    }
    return over;
}

/* Longest first, but k last: cutting it adds roundings. */
static void rank_axes(const struct tiling *tiling, bool k_last, enum axis order[AXES])
{
    int64_t weight[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        int place = axis;
        weight[axis] = tiling->piece[axis] <= tiling->finest[axis] ? -1
                       : axis == AXIS_K && k_last                  ? 0
                                                                   : tiling->piece[axis];
        for (; place && weight[order[place - 1]] < weight[axis]; place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
}

/* Which axis is too long is not known. Each round doubles the count of pieces, and tries it along
 * each axis alone, and then spread over all. */
static const struct tiling *attempt_halvings(struct search *search, struct tiling tried[AXES + 1])
{
    enum axis alone[AXES], longest[AXES];
    struct tiling *spread = &tried[AXES];
    rank_axes(spread, true, alone);
    for (int round = 0; round < HALVING_LIMIT; round++) {
        for (int i = 0; i < AXES; i++)
            if (tiling_halve(&tried[i], alone[i]) && attempt(search, &tried[i]))
                return &tried[i];
        rank_axes(spread, false, longest);
        if (tiling_halve(spread, longest[0]) && attempt(search, spread))
            return spread;
    }
    return NULL;
}

void tiling_search(struct repair *repair, struct tiling tiling, tiled_work *work,
                   const void *context)
{
    struct search search = {.repair = repair, .work = work, .context = context};
    struct tiling tried[AXES + 1] = {tiling, tiling, tiling, tiling, tiling};
    bool predicted = tiling_count(&tiling) > 1;
    if (predicted ? attempt(&search, &tiling) : attempt_cached(&search, tiling))
        return;
    const struct tiling *worked = attempt_halvings(&search, tried);
    if (!worked) {
        repair_fail(repair, "no size of piece worked%s%s", *search.first_failure.error ? ": " : "",
                    search.first_failure.error);
    } else if (!repair_has_failed(repair) && !predicted && !repair_is_of_query(repair)) {
        registry_put(&tiling_cache, kind_of_call(repair),
                     &(struct cached_tiling){.worked = *worked});
    }
}

bool is_past_32_bits(const struct repair *repair)
{
    FOR_EACH_OPERAND (operand, &repair->problem)
        if (operand_bytes(operand) / type_size(operand->type) >= SAFE_SIZE)
            return tiling_may_help(repair);
    return false;
}
