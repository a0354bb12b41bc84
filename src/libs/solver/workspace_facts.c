#include "libs/solver/workspace_facts.h"

#include "api/limits.h"
#include "libs/solver/query.h"
#include "loader/forward.h"
#include "util/numbers.h"
#include "util/safe_read.h"

static int64_t size_given(const struct call *call, const struct parameter *size,
                          memory_reader *read)
{
    if (!is_pointer(size->type))
        return argument_integer(call, size);
    const void *address = call->status ? NULL : argument_pointer(call, size);
    bool narrow = size->type.kind == KIND_I32;
    int64_t answer = 0;
    if (!address || !read(&answer, address, narrow ? sizeof(int32_t) : sizeof answer))
        return 0;
    return narrow ? (int32_t)answer : answer;
}

bool workspace_is_large(const struct call *call)
{
    const struct parameter *size = call_parameter(call, "lwork Lwork");
    int64_t n = call_integer(call, "n", 0), rows = call_integer(call, "m", n);
    /* With nothing to do, a query may succeed without touching its answer. */
    memory_reader *read =
        least(least(n, rows), call_integer(call, "batchSize", 1)) > 0 ? direct_read : safe_read;
    return size && (product(size_given(call, size, read), workspace_unit(call)) > INT32_MAX ||
                    (n > 0 && product(rows, n) >= LARGE_MATRIX));
}

/* The program's call as a query, with the sizes that `capped` matches cut to `cap`. */
struct question {
    const struct call *call;
    const char *capped;
};

static int64_t ask(const struct question *question, int64_t cap)
{
    struct query query;
    if (!query_begin(&query, question->call))
        return 0;
    query_cap(&query, question->capped, cap);
    call_forward(&query.request.call);
    return query_answer(&query);
}

/* Doubles from below before it bisects: some queries take minutes at sizes far past their limit. */
static bool find_limit(const struct question *question, int64_t size, struct workspace *workspace)
{
    int64_t good = 0, bad = 0;
    for (int64_t cap = 1; !bad && good < size; cap = least(product(cap, 2), size)) {
        if (ask(question, cap))
            good = cap;
        else if (good || cap == size)
            bad = cap;
    }
    if (!good || !bad)
        return false;
    while (bad - good > 1) {
        int64_t middle = good + (bad - good) / 2;
        *(ask(question, middle) ? &good : &bad) = middle;
    }
    workspace->limit = good;
    workspace->at_limit = ask(question, good);
    return true;
}

static void explore_query(const struct call *call, const struct problem *problem,
                          struct workspace *workspace)
{
    struct question question = {call, "batchSize"};
    if (problem->batch > 1 && find_limit(&question, problem->batch, workspace)) {
        workspace->limited = "batchSize";
        return;
    }
    question.capped = "[mnk] ld*";
    /* A limit at exactly m is a routine that wants m >= n. */
    if (!find_limit(&question, most(problem->m, problem->n), workspace) ||
        workspace->limit == problem->m)
        return;
    bool m = problem->m > workspace->limit, n = problem->n > workspace->limit;
    workspace->limited = m && n ? "m and n" : m ? "m" : "n";
}

void workspace_gather(struct facts *facts)
{
    const struct call *call = facts->call;
    const struct problem *problem = &facts->problem;
    struct workspace *workspace = &facts->workspace;
    const struct parameter *size = workspace_size_parameter(call);
    if (!size || !problem->family || facts->fault_context.error)
        return;
    workspace->narrow = size->type.kind == KIND_I32;
    workspace->element_size = workspace_unit(call);
    workspace->given = size_given(call, size, safe_read);
    if (call->injected || !query_is_safe(call, problem))
        return;
    if (call->role == ROLE_WORKSPACE_QUERY) {
        explore_query(call, problem, workspace);
        return;
    }
    /* Some queries take no lda, and would accept a garbage size that lda shows to be wrong. */
    const struct operand *a = problem->operands;
    if (!call->status || a->step >= a->rows.value)
        workspace->needed = ask(&(struct question){call, ""}, 0);
}
