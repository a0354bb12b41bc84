/* tile: see repair/split.h. */
#include "repair/split.h"
#include "libs/blas/blas.h"
#include "repair/nested_call.h"

static enum status_class predict(struct repair *repair)
{
    struct tiling tiling;
    if (!split_plan(repair, &tiling))
        return STATUS_OTHER;
    /* These may launch a kernel before they fail, and could then not be retried. */
    if (repair_is_of(repair, "cublas?gemv_v2 cublas?geam") && tiling_count(&tiling) > 1 &&
        by_measured_limit(repair, STATUS_INTERNAL))
        return STATUS_INTERNAL;
    return tiling_recall(repair, &tiling);
}

static enum fit fit(struct repair *repair)
{
    struct tiling tiling;
    return tiling_may_help(repair) && split_plan(repair, &tiling) ? split_fit(repair, &tiling)
                                                                  : FIT_NONE;
}

static void run_pieces(struct repair *repair, const struct tiling *tiling, const void *unused)
{
    (void)unused;
    struct request request;
    repair_say(repair, "ran ");
    split_say(repair, tiling);
    repair->writing = true;
    for (int64_t i = 0; i < tiling_count(tiling) && !repair_has_failed(repair); i++) {
        split_request(repair, NULL, tiling_tile(tiling, i), &request);
        nested_call_run(repair, &request);
    }
}

static void run(struct repair *repair)
{
    struct tiling tiling;
    if (split_plan(repair, &tiling))
        tiling_search(repair, tiling, run_pieces, NULL);
}

const struct rewrite tile_blas_call = {
    .name = "tile",
    .calls = ROUTINES,
    .answers = "argument.huge-size argument.out-of-range",
    .predict = predict,
    .fit = fit,
    .run = run,
};
