#include "libs/solver/workspace.h"

#include "api/limits.h"
#include "libs/solver/query.h"
#include "libs/solver/solver.h"
#include "loader/forward.h"
#include "repair/nested_call.h"
#include "repair/preflight_cache.h"

#include <stdlib.h>

/* Not 0, which programs treat as an error. */
enum { SMALL_ANSWER = 256 };

/* Programs share a workspace among routines, so after any repaired query all are checked. */
static atomic_bool any_promised, promised[FUNCTION_COUNT];

/* No workspace overflows below this, so there a query that fails has another reason. */
static bool is_large(const struct problem *problem, int64_t cap, int64_t batch)
{
    int64_t rows = most(problem->m ? problem->m : problem->n, problem->k),
            columns = most(problem->n, problem->k);
    return batch > LONGEST_SOLVER_BATCH ||
           product(batch, product(least(rows, cap), least(columns, cap))) >= LARGE_MATRIX / 16;
}

static bool has_no_answer(const struct repair *repair, const char *capped, int64_t cap)
{
    struct query query;
    if (!query_begin(&query, repair->call))
        return false;
    query_cap(&query, capped, cap);
    nested_call_query(repair, &query.request);
    return !query_answer(&query) && (query.request.call.injected ||
                                     is_large(&repair->problem, INT64_MAX, repair->problem.batch));
}

/* A size that wrapped past 2^32 looks valid, but some smaller problem gives a negative one. */
static bool has_wrapped(const struct repair *repair)
{
    const struct problem *problem = &repair->problem;
    for (int64_t cap = problem->batch / 2; cap && is_large(problem, INT64_MAX, cap); cap /= 2)
        if (has_no_answer(repair, "batchSize", cap))
            return true;
    for (int64_t cap = most(problem->m, problem->n) / 2; is_large(problem, cap, 1); cap /= 2)
        if (has_no_answer(repair, "[mnk] ld* il iu rank", cap))
            return true;
    return false;
}

static bool overflows(const struct repair *repair)
{
    const struct call *call = repair->call;
    bool large = is_large(&repair->problem, INT64_MAX, repair->problem.batch);
    if (!query_is_safe(call, &repair->problem))
        return false;
    if (repair_is_of_query(repair) && call->status)
        return (large || call->injected) &&
               (is_refusal(repair->failure) || repair->failure == STATUS_INTERNAL);
    return workspace_unit(call) > 1 &&
           (large || (repair->injections && repair->injections->count)) &&
           (has_no_answer(repair, "", 0) || has_wrapped(repair));
}

bool workspace_overflows(struct repair *repair)
{
    if (repair->query == NOT_ASKED)
        repair->query = overflows(repair) ? QUERY_OVERFLOWS : QUERY_HOLDS;
    return repair->query == QUERY_OVERFLOWS;
}

bool is_32_bit_solver(const struct repair *repair, const char *families)
{
    return problem_is(&repair->problem, families) && repair_is_of(repair, "cusolverDn[SDCZ]*") &&
           !call_parameter(repair->call, "batchSize dataTypeA");
}

enum status_class workspace_predict_overflow(struct repair *repair, const char *families)
{
    return is_32_bit_solver(repair, families) && workspace_overflows(repair) ? STATUS_INVALID
                                                                             : STATUS_OTHER;
}

static void raise_need(const struct query *query, struct need *need)
{
    need->on_device =
        most(need->on_device, product(query_answer(query), workspace_unit(&query->request.call)));
    need->on_host = most(need->on_host, query->on_host);
}

bool workspace_ask(struct repair *repair, const struct request *request, struct need *need)
{
    struct query query;
    if (!request->call.function || !request->call.real)
        return repair_fail(repair, "the loaded cuSOLVER is too old to have the routine");
    if (!query_begin(&query, &request->call))
        return !repair_has_failed(repair);
    bool writing = repair->writing;
    repair->writing = false;
    nested_call_run(repair, &query.request);
    repair->writing = writing;
    if (!query_answer(&query) && workspace_unit(&query.request.call) > 1)
        repair_fail(repair, "%s overflows too", call_name(&query.request.call));
    raise_need(&query, need);
    return !repair_has_failed(repair);
}

void workspace_give(struct repair *repair, struct request *request, const struct need *need)
{
    if (repair_has_failed(repair))
        return;
    /* The host workspace is freed on return, but a captured graph would use it later. */
    if (need->on_host && !repair->held.on_host && repair_needs_live_stream(repair) &&
        !(repair->held.on_host = malloc((size_t)need->on_host)))
        repair_fail(repair, "there is no host memory for its workspace");
    const struct parameter *size = workspace_size_parameter(&request->call);
    if (size)
        request_put(request, size,
                    least(need->on_device / workspace_unit(&request->call),
                          size->type.kind == KIND_I32 ? INT32_MAX : INT64_MAX));
    if (need->on_device && request->call.function &&
        !call_parameter(&request->call, WORKSPACE_NAMES))
        repair_fail(repair, "its workspace is of a kind that cuwhy does not know");
    REQUEST_SET(request, {WORKSPACE_NAMES, (int64_t)need->address},
                {"bufferOnHost", ADDRESS(repair->held.on_host)},
                {"workspaceInBytesOnHost", need->on_host});
}

void workspace_answer(struct repair *repair, const struct need *need)
{
    const struct call *call = repair->call;
    const struct parameter *size = workspace_size_parameter(call);
    void *answer = argument_pointer(call, size);
    size_t *on_host = call_pointer(call, "workspaceInBytesOnHost");
    const char *name = call_name(call);
    const struct function *routine =
        function_find(phrase("%.*s", (int)(strchr(name, '_') - name), name).text);
    if (repair_has_failed(repair) || !routine)
        return;
    if (!call->status)
        repair->fix.answer_avoided =
            size->type.kind == KIND_I32 ? *(int *)answer : *(int64_t *)answer;
    if (size->type.kind == KIND_I32)
        *(int *)answer = (int)(need->on_device / workspace_unit(call));
    else
        *(size_t *)answer = (size_t)need->on_device;
    if (on_host)
        *on_host = (size_t)need->on_host;
    repair->fix.exact = true;
    any_promised = true;
    if (!atomic_exchange(&promised[routine - api_functions], true))
        preflight_cache_clear();
}

bool workspace_answer_small(struct repair *repair)
{
    if (!repair_is_of_query(repair))
        return false;
    workspace_answer(
        repair, &(struct need){.on_device = (int64_t)SMALL_ANSWER * workspace_unit(repair->call)});
    repair_say(repair, "answered %d; the call will get its real workspace from cuwhy",
               SMALL_ANSWER);
    return true;
}

/* Runs the query without --inject, to get the size that the routine will really use. */
static struct need true_need(const struct call *call)
{
    struct query query;
    struct need need = {0};
    if (query_begin(&query, call)) {
        REQUEST_SET(&query.request, {"k", most(call_integer(call, "k", 1), 1)});
        call_forward(&query.request.call);
        raise_need(&query, &need);
    }
    return need;
}

/* getrf is not told the size of its workspace, so that one may always be short. */
static bool falls_short(const struct call *call, const struct need *need)
{
    return need->on_device > workspace_bytes_given(call) ||
           need->on_host > call_integer(call, "workspaceInBytesOnHost", 0);
}

static void run_with(struct repair *repair, struct request *request, struct need need,
                     struct spare_vectors *spare)
{
    bool is_short = falls_short(repair->call, &need);
    if (SCRATCH_TAKE(repair, {&need.address, is_short ? need.on_device : 0},
                     {&spare->u, spare->u_bytes}, {&spare->v, spare->v_bytes}) &&
        is_short)
        workspace_give(repair, request, &need);
    if (spare->u)
        spare_vectors_apply(repair, request, spare);
    nested_call_run(repair, request);
}

/* With k = 0 the routine still needs a workspace, so query it with k = 1, which is safe. */
static bool can_ask(const struct repair *repair)
{
    struct problem problem = repair->problem;
    for (unsigned i = 0; i < problem.size_count; i++)
        problem.sizes[i].value += equal(problem.sizes[i].name, "k") && !problem.k;
    return problem.family && query_is_safe(repair->call, &problem);
}

void workspace_run(struct repair *repair, struct request *request, struct spare_vectors *spare)
{
    run_with(repair, request, can_ask(repair) ? true_need(&request->call) : (struct need){0},
             spare);
}

static bool need_is_past_counting(struct repair *repair)
{
    return is_large(&repair->problem, INT64_MAX, repair->problem.batch) &&
           workspace_overflows(repair);
}

static bool workspace_may_be_short(struct repair *repair)
{
    if (!any_promised || repair_is_of_query(repair) || !can_ask(repair))
        return false;
    struct need need = true_need(repair->call);
    return falls_short(repair->call, &need) ||
           (promised[repair->call->function - api_functions] && need_is_past_counting(repair));
}

bool workspace_was_promised(struct repair *repair)
{
    if (workspace_may_be_short(repair))
        return true;
    /* If the library refuses the query, there is no size to compare the workspace with. */
    return promised[repair->call->function - api_functions] && can_ask(repair) &&
           !true_need(repair->call).on_device;
}

static enum status_class predict_large(struct repair *repair)
{
    const struct call *call = repair->call;
    if (!can_ask(repair) || workspace_unit(call) == 1 || workspace_overflows(repair))
        return STATUS_OTHER;
    struct need need = true_need(call);
    return need.on_device > INT32_MAX && falls_short(call, &need) ? STATUS_INVALID : STATUS_OTHER;
}

/* One query often serves calls of several sizes, of which only the largest overflowed. */
static enum status_class predict_short(struct repair *repair)
{
    return workspace_may_be_short(repair) ? STATUS_INVALID : STATUS_OTHER;
}

static void run(struct repair *repair)
{
    struct request request;
    if (workspace_answer_small(repair))
        return;
    struct spare_vectors spare = {0};
    nested_call_begin_same(repair, &request);
    spare_vectors_apply(repair, &request, &spare);
    /* With scratch U and V, an invalid call could pass a check that would have stopped it. */
    if (spare.u_bytes && !repair->valid)
        repair_fail(repair, "one of its pointers or sizes looks wrong");
    struct need need = true_need(&request.call);
    if (need_is_past_counting(repair))
        repair_fail(repair, "its workspace overflows 32 bits, and no rewrite that is allowed fits");
    repair_say(repair, "ran with a workspace of %s from cuwhy",
               byte_size((uint64_t)need.on_device).text);
    repair->fix.exact = !spare.u_bytes;
    repair->writing = true;
    run_with(repair, &request, need, &spare);
}

const struct rewrite workspace_large = {
    .name = "workspace",
    .calls = ROUTINES | QUERIES,
    .answers = "workspace.bytes-overflow",
    .flags = REWRITE_OPT_IN,
    .predict = predict_large,
    .run = run,
};

const struct rewrite workspace_promised = {
    .name = "workspace",
    .calls = ROUTINES,
    .answers = "workspace.bytes-overflow",
    .flags = REWRITE_OPT_IN | REWRITE_KEEPS_PROMISE,
    .predict = predict_short,
    .run = run,
};
