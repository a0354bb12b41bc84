/* 64bit for the generalised symmetric eigenproblem, which has no X form: with B = L L', it becomes
 * a standard one, as in LAPACK. */
#include "libs/solver/api64.h"
#include "libs/solver/blas_steps.h"
#include "libs/solver/solver.h"
#include "repair/copy.h"
#include "repair/nested_call.h"

#include <cusolver_common.h>

static enum status_class predict(struct repair *repair)
{
    return workspace_predict_overflow(repair, "sygvd");
}

/* Only one triangle is given, and of its diagonal only the real part. */
static void complete_hermitian(struct repair *repair, struct matrix a, int64_t n,
                               cublasFillMode_t stored)
{
    struct matrix missing = stored == CUBLAS_FILL_MODE_LOWER ? a : matrix_transposed(a);
    struct matrix_copy mirror = whole_copy(missing, matrix_adjoint(missing), n, n);
    mirror.region = STRICTLY_UPPER;
    mirror.keep = true;
    copy_matrix(repair, &mirror);
    if (!type_is_complex(a.type))
        return;
    struct matrix parts = {
        .address = a.address, .type = type_real_part(a.type), .ld = 2 * (a.ld + 1)};
    fill_matrix(repair, matrix_at(parts, 1, 0), 1, n, (struct element){0});
}

static void run(struct repair *repair)
{
    const struct call *call = repair->call;
    if (workspace_answer_small(repair) || !blas_take(repair) || !load_helper_kernels(repair))
        return;
    int64_t n = repair->problem.n, kind = call_integer(call, "itype", 0);
    cublasFillMode_t stored = (cublasFillMode_t)call_integer(call, "uplo", 0);
    struct matrix a = repair_matrix(repair, "A"), b = repair_matrix(repair, "B");
    struct triangle lower = cholesky_factor(b, stored), upper = triangle_adjoint(lower);
    struct request factorise;
    struct eigensolver solver;
    struct need need = {0};
    uintptr_t first_info = 0;
    api64_begin(repair, &factorise, "potrf");
    REQUEST_SET(&factorise, {"A", matrix_argument(b)}, {"lda", b.ld});
    api64_begin_eigensolver(repair, &solver);
    if (!workspace_ask(repair, &factorise, &need) || !workspace_ask(repair, &solver.request, &need))
        return;
    repair_say(repair, "ran as cusolverDnXpotrf, triangular products and %s",
               call_name(&solver.request.call));
    SCRATCH_TAKE(repair, {&need.address, need.on_device}, {&first_info, sizeof(int)});
    REQUEST_SET(&factorise, {"info", (int64_t)first_info});
    workspace_give(repair, &factorise, &need);
    repair->writing = true;
    nested_call_run(repair, &factorise);

    bool divides = kind == CUSOLVER_EIG_TYPE_1;
    enum triangle_use use = divides ? SOLVE_WITH : MULTIPLY_BY;
    complete_hermitian(repair, a, n, stored);
    blas_triangle(repair, use, CUBLAS_SIDE_LEFT, divides ? lower : upper, n, n, 1, a);
    blas_triangle(repair, use, CUBLAS_SIDE_RIGHT, divides ? upper : lower, n, n, 1, a);
    int64_t found = api64_run_eigensolver(repair, &solver, &need);

    if (call_integer(call, "jobz", 0) && kind == CUSOLVER_EIG_TYPE_3)
        blas_triangle(repair, MULTIPLY_BY, CUBLAS_SIDE_LEFT, lower, n, found, 1, a);
    else if (call_integer(call, "jobz", 0))
        blas_triangle(repair, SOLVE_WITH, CUBLAS_SIDE_LEFT, upper, n, found, 1, a);
    /* The Jacobi form gives the minor as it is, and the others add n. */
    merge_info(repair, repair_info(repair), (void *)first_info, 1,
               call_parameter(call, "params") ? 0 : n);
}

const struct rewrite api64_generalized = {
    .name = "64bit",
    .calls = ROUTINES | QUERIES,
    .answers = "workspace.overflow workspace.wrapped",
    .predict = predict,
    .run = run,
};
