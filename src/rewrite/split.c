/* tile, for routines other than a product: the same call on parts of its batch, or of a size along
 * which its results do not depend on each other. */
#include "decode/limits.h"
#include "decode/query.h"
#include "decode/workspace.h"
#include "rewrite/nested_call.h"
#include "rewrite/rewrites.h"
#include "rewrite/tiling.h"
#include "rewrite/workspace.h"

static const char *const size_names[AXES] = {"m", "n", "nrhs", "batchCount batchSize"};

static bool spans(const struct extent *extent, enum axis axis)
{
    return equal(extent->formula, size_names[axis]);
}

static bool is_independent(const struct problem *problem, enum axis axis)
{
    if (!problem_is(problem, "gemv ger geam dgmm symm trsm axpy copy getrs asum"))
        return false;
    bool has_output = false;
    FOR_EACH_OPERAND (operand, problem) {
        int count = spans(&operand->rows, axis) + spans(&operand->columns, axis);
        /* A vector with a negative step starts at its far end. */
        if (count > 1 || (operand->output && !count) ||
            (count && (operand->pointer_array || operand->step < 0)))
            return false;
        has_output |= operand->output;
    }
    return has_output;
}

static bool is_operand(const struct problem *problem, const struct parameter *parameter)
{
    FOR_EACH_OPERAND (operand, problem)
        if (operand->parameter == parameter)
            return true;
    return false;
}

/* Of a pointer that is no operand: its bytes for each member of a batch, or -1 where unknown. */
static int64_t bytes_per_member(const struct repair *repair, const struct parameter *parameter)
{
    const char *name = parameter_name(parameter);
    if (listed("info,d_info,devInfo", name))
        return repair_is_of(repair, "*getrs* *potrs* *geqrf* *gels*") ? 0 : sizeof(int);
    if (listed("infoArray,devInfoArray", name))
        return sizeof(int);
    if (listed("P,devIpiv,ipiv", name))
        return product(repair->problem.n, sizeof(int));
    if (equal(name, "h_R_nrmF"))
        return sizeof(double);
    return matches_any("handle params alpha beta *work* buffer*", name) ? 0 : -1;
}

static bool plan_tiling(const struct repair *repair, struct tiling *tiling)
{
    const struct call *call = repair->call;
    if (problem_is(&repair->problem, "gemm matmul"))
        return false;
    FOR_EACH_PARAMETER (parameter, call->function)
        if (is_pointer(parameter->type) && !is_operand(&repair->problem, parameter) &&
            bytes_per_member(repair, parameter) < 0)
            return false;
    bool cuttable = false;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t size = call_integer(call, size_names[axis], 1);
        bool free = axis == AXIS_BATCH || is_independent(&repair->problem, axis);
        if (!size)
            return false;
        tiling->whole[axis] = size;
        tiling->piece[axis] = free && size >= FIRST_SIZE_SEEN_TO_FAIL ? SAFE_SIZE : size;
        tiling->finest[axis] = free ? 1 : size;
        cuttable |= tiling->finest[axis] < size;
    }
    int64_t batch = tiling->whole[AXIS_BATCH];
    if (call->function->library == LIBRARY_CUSOLVER)
        tiling->piece[AXIS_BATCH] = parts_of(batch, parts_of(batch, LONGEST_SOLVER_BATCH));
    return cuttable;
}

static int64_t operand_offset(const struct operand *operand, const struct tile *tile)
{
    if (operand->pointer_array)
        return product(tile->at[AXIS_BATCH], sizeof(void *));
    int64_t elements = product(tile->at[AXIS_BATCH], operand->stride);
    for (enum axis axis = AXIS_M; axis < AXIS_BATCH; axis++) {
        if (spans(&operand->rows, axis))
            elements = sum(elements, product(tile->at[axis], operand->vector ? operand->step : 1));
        if (spans(&operand->columns, axis))
            elements = sum(elements, product(tile->at[axis], operand->step));
    }
    return product(elements, type_size(operand->type));
}

static void advance(const struct repair *repair, struct request *request,
                    const struct parameter *parameter, int64_t bytes)
{
    int64_t address = argument_integer(repair->call, parameter);
    if (address && bytes)
        REQUEST_SET(request, {parameter_name(parameter), sum(address, bytes)});
}

static void request_piece(const struct repair *repair, const char *function, struct tile tile,
                          struct request *request)
{
    function ? nested_call_begin(repair, request, function)
             : nested_call_begin_same(repair, request);
    for (int axis = 0; axis < AXES; axis++)
        REQUEST_SET(request, {size_names[axis], tile.size[axis]});
    FOR_EACH_OPERAND (operand, &repair->problem)
        advance(repair, request, operand->parameter, operand_offset(operand, &tile));
    FOR_EACH_PARAMETER (parameter, repair->call->function)
        if (is_pointer(parameter->type) && !is_operand(&repair->problem, parameter))
            advance(repair, request, parameter,
                    product(tile.at[AXIS_BATCH], bytes_per_member(repair, parameter)));
    /* The batched SVD always gives the full U and V. */
    REQUEST_SET(request, {"econ", 0});
}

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
    bool solver = repair->call->function->library == LIBRARY_CUSOLVER;
    repair_say(repair, repair_is_of_query(repair) ? "answered for a call that will run " : "ran ");
    if (context)
        repair_say(repair, "as a call of %s for each matrix", (const char *)context);
    else
        tiling_say(repair, tiling, (const char *const[]){"m", "n", "nrhs", "batch"});
    request_piece(repair, context, tiling_tile(tiling, 0), &request);
    spare_vectors_apply(repair, &request, &spare);
    if (solver &&
        !(workspace_ask(repair, &request, &need) && find_workspace(repair, tiling, &need, &spare)))
        return;
    if (repair_is_of_query(repair)) {
        workspace_answer(repair, &need);
        return;
    }
    repair->writing = true;
    for (int64_t i = 0; i < tiling_count(tiling) && !repair_has_failed(repair); i++) {
        request_piece(repair, context, tiling_tile(tiling, i), &request);
        spare_vectors_apply(repair, &request, &spare);
        if (solver)
            workspace_give(repair, &request, &need);
        nested_call_run(repair, &request);
    }
}

static bool is_past_batched_side(const struct repair *repair)
{
    return most(repair->problem.m, repair->problem.n) > LARGEST_BATCHED_SIDE;
}

static enum status_class predict(struct repair *repair)
{
    struct tiling tiling;
    if (!plan_tiling(repair, &tiling))
        return STATUS_OTHER;
    /* These may launch before they fail, and could then not be retried. */
    if (repair_is_of(repair, "*XsyevBatched* cublas?gemv_v2 cublas?geam") &&
        tiling_count(&tiling) > 1 && by_measured_limit(repair, STATUS_INTERNAL))
        return STATUS_INTERNAL;
    if (tiling.whole[AXIS_BATCH] > 1 && workspace_overflows(repair))
        return STATUS_INVALID;
    return tiling_recall(repair, &tiling);
}

static enum fit fit(struct repair *repair)
{
    struct tiling tiling;
    if (!tiling_may_help(repair) || !plan_tiling(repair, &tiling))
        return FIT_NONE;
    if (tiling_count(&tiling) > 1 || (tiling.whole[AXIS_BATCH] > 1 && workspace_overflows(repair)))
        return FIT_SURE;
    /* These routines refuse for many reasons, and size is seldom one. */
    return repair->failure == STATUS_INVALID ? FIT_NONE : FIT_MAYBE;
}

static void run(struct repair *repair)
{
    struct tiling tiling;
    if (plan_tiling(repair, &tiling))
        tiling_search(repair, tiling, run_pieces, NULL);
}

const struct rewrite tile_call = {REWRITE_TILE, predict, fit, run};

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
    struct tiling tiling;
    if (workspace_answer_small(repair) || !repair_needs_live_stream(repair))
        return;
    for (int axis = 0; axis < AXES; axis++)
        tiling.piece[axis] = tiling.whole[axis] = call_integer(repair->call, size_names[axis], 1);
    tiling.piece[AXIS_BATCH] = 1;
    run_pieces(repair, &tiling, phrase("%.*s", (int)(strlen(name) - strlen("Batched")), name).text);
}

const struct rewrite tile_to_plain_calls = {REWRITE_TILE, predict_plain, fit_plain, run_plain};
