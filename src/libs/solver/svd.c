/* transpose and 64bit for the SVD. Every form goes to cusolverDnXgesvd, which wants m >= n and
 * gives V' where others give V. */
#include "api/limits.h"
#include "libs/solver/api64.h"
#include "libs/solver/query.h"
#include "libs/solver/solver.h"
#include "repair/copy.h"
#include "repair/nested_call.h"

/* U or V', where the caller wants it. */
struct factor {
    int job; /* 'A', 'S', 'O' or 'N' */
    struct matrix wanted, computed;
    int64_t rows, columns;
};

struct svd {
    int64_t m, n;
    struct matrix a;
    struct factor u, vt;
};

static struct svd svd_asked(const struct repair *repair)
{
    const struct call *call = repair->call;
    int both = !call_integer(call, "jobz", 0) ? 'N' : call_integer(call, "econ", 0) ? 'S' : 'A';
    return (struct svd){
        .m = repair->problem.m,
        .n = repair->problem.n,
        .a = repair_matrix(repair, "A"),
        .u = {.job = (int)call_integer(call, "jobu", both), .wanted = repair_matrix(repair, "U")},
        .vt = {.job = (int)call_integer(call, "jobvt", both),
               .wanted = call_parameter(call, "VT") ? repair_matrix(repair, "VT")
                                                    : matrix_adjoint(repair_matrix(repair, "V"))}};
}

static struct factor adjoint_of(struct factor factor, struct matrix a)
{
    bool over_a = factor.job == 'O';
    return (struct factor){.job = over_a ? 'S' : factor.job,
                           .wanted = matrix_adjoint(over_a ? a : factor.wanted)};
}

/* A' = V S U' */
static struct svd transposed_svd(struct svd svd)
{
    return (struct svd){svd.n, svd.m, matrix_adjoint(svd.a), adjoint_of(svd.vt, svd.a),
                        adjoint_of(svd.u, svd.a)};
}

/* Returns the scratch that it needs, where it cannot be computed in place. */
static int64_t place_factor(struct factor *factor, int64_t rows, int64_t columns)
{
    bool stored = factor->job == 'A' || factor->job == 'S';
    factor->rows = rows;
    factor->columns = stored && factor->wanted.transposed ? columns : 0;
    factor->computed = factor->wanted;
    if (!stored || factor->columns)
        factor->computed = matrix_of(NULL, factor->wanted.type, rows);
    return matrix_bytes(factor->wanted.type, rows, factor->columns);
}

static void set_matrices(struct request *request, const struct svd *svd, struct matrix a)
{
    REQUEST_SET(request, {"jobu", svd->u.job}, {"jobvt", svd->vt.job}, {"m", svd->m}, {"n", svd->n},
                {"A", matrix_argument(a)}, {"lda", a.ld}, {"U", matrix_argument(svd->u.computed)},
                {"ldu", svd->u.computed.ld}, {"VT", matrix_argument(svd->vt.computed)},
                {"ldvt", svd->vt.computed.ld}, {"dataTypeVT", svd->vt.wanted.type});
}

static void run(struct repair *repair)
{
    if (workspace_answer_small(repair) || !repair_needs_live_stream(repair) ||
        !load_helper_kernels(repair))
        return;
    struct svd svd = svd_asked(repair);
    bool wide = svd.m < svd.n;
    if (wide)
        svd = transposed_svd(svd);
    struct matrix a = wide ? matrix_of(NULL, svd.a.type, svd.m) : svd.a;
    int64_t u_bytes = place_factor(&svd.u, svd.m, svd.u.job == 'A' ? svd.m : svd.n);
    int64_t vt_bytes = place_factor(&svd.vt, svd.n, svd.n);
    struct request request;
    struct need need = {0};
    repair_say(repair, "ran as cusolverDnXgesvd%s", wide ? " on the transpose" : "");
    api64_begin(repair, &request, "gesvd");
    set_matrices(&request, &svd, a);
    if (!workspace_ask(repair, &request, &need) ||
        !SCRATCH_TAKE(repair, {&need.address, need.on_device},
                      {&a.address, wide ? matrix_bytes(a.type, svd.m, svd.n) : 0},
                      {&svd.u.computed.address, u_bytes}, {&svd.vt.computed.address, vt_bytes}))
        return;
    set_matrices(&request, &svd, a);
    workspace_give(repair, &request, &need);
    if (wide)
        copy_whole(repair, a, svd.a, svd.m, svd.n);
    repair->writing = true;
    nested_call_run(repair, &request);
    copy_whole(repair, svd.u.wanted, svd.u.computed, svd.u.rows, svd.u.columns);
    copy_whole(repair, svd.vt.wanted, svd.vt.computed, svd.vt.rows, svd.vt.columns);
    /* The Jacobi method says that it has not converged with min(m, n) + 1. */
    if (repair_is_of(repair, "*gesvdj"))
        merge_info(repair, repair_info(repair), repair_info(repair), 0, svd.n + 1);
    /* The polar method says here how far it has perturbed A. */
    double *perturbation = call_pointer(repair->call, "h_err_sigma");
    if (perturbation && !repair_has_failed(repair))
        *perturbation = 0;
}

static bool is_well_posed(const struct repair *repair)
{
    const struct call *call = repair->call;
    int type = call_data_type(call);
    FOR_EACH_OPERAND (operand, &repair->problem)
        if (operand->type != (equal(operand->name, "S") ? type_real_part(type) : type))
            return false;
    return type_letter(type) && call_integer(call, "computeType", type) == type &&
           query_is_safe(call, &repair->problem) &&
           !(call_integer(call, "jobu", 0) == 'O' && call_integer(call, "jobvt", 0) == 'O');
}

/* The 32-bit query accepts m < n, and its answer needs no repair. */
static enum status_class predict_transpose(struct repair *repair)
{
    const struct problem *problem = &repair->problem;
    if (!problem_is(problem, "gesvd") || problem->m >= problem->n || !is_well_posed(repair))
        return STATUS_OTHER;
    if (workspace_overflows(repair))
        return STATUS_INVALID;
    return !repair_is_of_query(repair) || repair->call->status
               ? by_measured_limit(repair, STATUS_INVALID)
               : STATUS_OTHER;
}

const struct rewrite transpose_svd = {
    .name = "transpose",
    .calls = ROUTINES | QUERIES,
    .answers = "solver.wide-matrix workspace.overflow",
    .predict = predict_transpose,
    .run = run,
};

static enum status_class predict_api64(struct repair *repair)
{
    const struct problem *problem = &repair->problem;
    if (!problem_is(problem, "gesvd gesvdj") || !is_well_posed(repair))
        return STATUS_OTHER;
    if (repair_is_of(repair, "cusolverDnXgesvdp*"))
        return polar_svd_overflows(problem->m, problem->n)
                   ? by_measured_limit(repair, STATUS_INVALID)
                   : STATUS_OTHER;
    return workspace_predict_overflow(repair, "gesvd gesvdj");
}

const struct rewrite api64_svd = {
    .name = "64bit",
    .calls = ROUTINES | QUERIES,
    .answers = "workspace.overflow workspace.wrapped solver.too-many-elements",
    .predict = predict_api64,
    .run = run,
};
