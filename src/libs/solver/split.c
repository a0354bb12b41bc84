/* tile: see repair/split.h. Here each piece needs a workspace too. */
#include "repair/split.h"
#include "api/limits.h"
#include "libs/solver/query.h"
#include "libs/solver/solver.h"
#include "libs/solver/workspace.h"
#include "repair/nested_call.h"

/* A piece's workspace is the program's own where that is large enough, as it is after its query. */
static bool find_workspace(struct repair *repair, const struct tiling *tiling, struct need *need,
                           struct spare_vectors *spare)
{
    int64_t given = workspace_bytes_given(repair->call);
    int64_t room = repair_is_of_query(repair) ? (int64_t)repair->resources->device.total_bytes / 4
                                              : most(given, scratch_budget(repair));
    if (need->on_device > room && tiling->piece[AXIS_BATCH] > 1)
        return repair_fail(repair, "a piece needs a workspace of %s",
                           byte_size((uint64_t)need->on_device).text);
    if (repair_is_of_query(repair))
        return true;
    need->address = (uintptr_t)call_pointer(repair->call, WORKSPACE_NAMES);
    return SCRATCH_TAKE(repair, {&need->address, need->on_device <= given ? 0 : need->on_device},
                        {&spare->u, spare->u_bytes}, {&spare->v, spare->v_bytes});
}

/* `context` names another function to call, or is NULL. */
static void run_pieces(struct repair *repair, const struct tiling *tiling, const void *context)
{
    struct request request;
    struct need need = {0};
    struct spare_vectors spare = {0};

    repair_say(repair, repair_is_of_query(repair) ? "answered for a call that will run " : "ran ");
    if (context)
        repair_say(repair, "as a call of %s for each matrix", (const char *)context);
    else
        split_say(repair, tiling);
    split_request(repair, context, tiling_tile(tiling, 0), &request);
    spare_vectors_apply(repair, &request, &spare);
    if (!workspace_ask(repair, &request, &need) || !find_workspace(repair, tiling, &need, &spare))
        return;
    if (repair_is_of_query(repair)) {
        workspace_answer(repair, &need);
        return;
    }
    repair->writing = true;
    for (int64_t i = 0; i < tiling_count(tiling) && !repair_has_failed(repair); i++) {
        split_request(repair, context, tiling_tile(tiling, i), &request);
        spare_vectors_apply(repair, &request, &spare);
        workspace_give(repair, &request, &need);
        nested_call_run(repair, &request);
    }
}

static bool is_past_batched_side(const struct repair *repair)
{
    return most(repair->problem.m, repair->problem.n) > LARGEST_BATCHED_SIDE;
}

static bool plan(const struct repair *repair, struct tiling *tiling)
{
    if (!split_plan(repair, tiling))
        return false;
    int64_t batch = tiling->whole[AXIS_BATCH];
    tiling->piece[AXIS_BATCH] = parts_of(batch, parts_of(batch, LONGEST_SOLVER_BATCH));
    return true;
}

static bool batch_overflows(struct repair *repair, const struct tiling *tiling)
{
    return tiling->whole[AXIS_BATCH] > 1 && workspace_overflows(repair);
}

static enum status_class predict(struct repair *repair)
{
    struct tiling tiling;
    if (!plan(repair, &tiling))
        return STATUS_OTHER;
    /* It may launch before it fails, and could then not be retried. */
    if (repair_is_of(repair, "*XsyevBatched*") && tiling_count(&tiling) > 1 &&
        by_measured_limit(repair, STATUS_INTERNAL))
        return STATUS_INTERNAL;
    return batch_overflows(repair, &tiling) ? STATUS_INVALID : tiling_recall(repair, &tiling);
}

static enum fit fit(struct repair *repair)
{
    struct tiling tiling;
    if (!tiling_may_help(repair) || !plan(repair, &tiling))
        return FIT_NONE;
    return tiling_count(&tiling) < 2 && batch_overflows(repair, &tiling)
               ? FIT_SURE
               : split_fit(repair, &tiling);
}

static void run(struct repair *repair)
{
    struct tiling tiling;
    if (plan(repair, &tiling))
        tiling_search(repair, tiling, run_pieces, NULL);
}

const struct rewrite tile_solver_call = {
    .name = "tile",
    .calls = ROUTINES | QUERIES,
    .answers = "solver.batch* argument.out-of-range workspace.overflow workspace.wrapped",
    .predict = predict,
    .fit = fit,
    .run = run,
};

static enum status_class predict_plain(struct repair *repair)
{
    return repair_is_of(repair, "*gesvdjBatched*") && is_past_batched_side(repair) &&
                   query_is_safe(repair->call, &repair->problem) &&
                   (!repair_is_of_query(repair) || repair->call->status)
               ? by_measured_limit(repair, STATUS_INVALID)
               : STATUS_OTHER;
}

/* Earlier releases had the same limit for syevjBatched. */
static enum fit fit_plain(struct repair *repair)
{
    if (predict_plain(repair))
        return FIT_SURE;
    return repair_is_of(repair, "*evjBatched") && is_past_batched_side(repair) &&
                   is_refusal(repair->failure) && query_is_safe(repair->call, &repair->problem)
               ? FIT_MAYBE
               : FIT_NONE;
}

static void run_plain(struct repair *repair)
{
    const char *name = call_name(repair->call);
    struct tiling tiling = split_by_member(repair);
    if (workspace_answer_small(repair) || !repair_needs_live_stream(repair))
        return;
    run_pieces(repair, &tiling, phrase("%.*s", (int)(strlen(name) - strlen("Batched")), name).text);
}

const struct rewrite tile_to_plain_calls = {
    .name = "tile",
    .calls = ROUTINES | QUERIES,
    .answers = "solver.batched-size",
    .predict = predict_plain,
    .fit = fit_plain,
    .run = run_plain,
};
