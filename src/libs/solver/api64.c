/* 64bit: a call whose sizes overflow 32 bits goes to its cusolverDnX form. */
#include "libs/solver/api64.h"

#include "api/enums.h"
#include "libs/solver/solver.h"
#include "repair/copy.h"
#include "repair/nested_call.h"
#include "repair/tiling.h"

void api64_begin(const struct repair *repair, struct request *request, const char *routine)
{
    int type = call_data_type(repair->call);
    nested_call_begin(repair, request, phrase("cusolverDnX%s", routine).text);
    /* A Jacobi routine's `params` is a syevjInfo_t or gesvdjInfo_t, not a cusolverDnParams_t. */
    if (!call_parameter(repair->call, "dataTypeA"))
        REQUEST_SET(request, {"params", 0});
    REQUEST_SET(request, {"info", ADDRESS(repair_info(repair))});
    if (!request->call.function || call_parameter(repair->call, "dataTypeA"))
        return;
    FOR_EACH_PARAMETER (parameter, request->call.function)
        if (is_enum(parameter->type, enum_cudaDataType_t))
            request_put(request, parameter,
                        listed("dataTypeS,dataTypeW", parameter_name(parameter))
                            ? type_real_part(type)
                            : type);
}

void api64_begin_eigensolver(const struct repair *repair, struct eigensolver *solver)
{
    const struct call *call = repair->call;
    const struct parameter *low = call_parameter(call, "vl"), *high = call_parameter(call, "vu");
    solver->found = repair->problem.n;
    api64_begin(repair, &solver->request, low ? "syevdx" : "syevd");
    if (low && high)
        REQUEST_SET(&solver->request, {"vl", ADDRESS(call->frame + low->word)},
                    {"vu", ADDRESS(call->frame + high->word)}, {"meig64", ADDRESS(&solver->found)});
}

int64_t api64_run_eigensolver(struct repair *repair, struct eigensolver *solver,
                              const struct need *need)
{
    int *found = call_pointer(repair->call, "meig");
    /* A Jacobi method says that it has not converged with n + 1. */
    bool jacobi = call_parameter(repair->call, "params");
    if (jacobi)
        load_helper_kernels(repair);
    workspace_give(repair, &solver->request, need);
    repair->writing = true;
    if (nested_call_run(repair, &solver->request) && found)
        *found = (int)solver->found;
    if (jacobi)
        merge_info(repair, repair_info(repair), repair_info(repair), 0, repair->problem.n + 1);
    return solver->found;
}

static void run_eigensolver(struct repair *repair)
{
    struct eigensolver solver;
    struct need need = {0};
    api64_begin_eigensolver(repair, &solver);
    if (!workspace_ask(repair, &solver.request, &need) || workspace_answer_small(repair))
        return;
    repair_say(repair, "ran as %s", call_name(&solver.request.call));
    SCRATCH_TAKE(repair, {&need.address, need.on_device});
    api64_run_eigensolver(repair, &solver, &need);
}

/* getrf writes its pivots and getrs reads them; the X forms have them in 64 bits. */
static void run_factorisation(struct repair *repair)
{
    const struct problem *problem = &repair->problem;
    struct matrix pivots32 = matrix_of(call_pointer(repair->call, "devIpiv"), CUDA_R_32I, 1);
    struct matrix pivots64 = matrix_of(NULL, CUDA_R_64I, 1);
    int64_t pivots = !pivots32.address ? 0
                     : problem->m      ? least(problem->m, problem->n)
                                       : problem->n;
    struct request request;
    struct need need = {0};
    api64_begin(repair, &request, call_name(repair->call) + strlen("cusolverDnS"));
    if (!workspace_ask(repair, &request, &need) || workspace_answer_small(repair) ||
        (pivots && !load_helper_kernels(repair)))
        return;
    repair_say(repair, "ran as %s", call_name(&request.call));
    SCRATCH_TAKE(repair, {&need.address, need.on_device},
                 {&pivots64.address, matrix_bytes(pivots64.type, pivots, 1)});
    REQUEST_SET(&request, {"ipiv", matrix_argument(pivots64)});
    workspace_give(repair, &request, &need);
    if (problem_is(problem, "getrs"))
        copy_whole(repair, pivots64, pivots32, 1, pivots);
    repair->writing = true;
    nested_call_run(repair, &request);
    if (problem_is(problem, "getrf"))
        copy_whole(repair, pivots32, pivots64, 1, pivots);
}

/* The inverse of the factor, and then its product with its own adjoint. */
static void run_inverse(struct repair *repair)
{
    struct request invert, multiply;
    struct need need = {0};
    uintptr_t first_info = 0;
    char letter = type_letter(call_data_type(repair->call));
    api64_begin(repair, &invert, "trtri");
    nested_call_begin(repair, &multiply, phrase("cusolverDn%clauum", letter).text);
    repair_say(repair, "ran as cusolverDnXtrtri and cusolverDn%clauum", letter);
    REQUEST_SET(&invert, {"diag", CUBLAS_DIAG_NON_UNIT});
    if (!workspace_ask(repair, &invert, &need) || !workspace_ask(repair, &multiply, &need) ||
        workspace_answer_small(repair) || !load_helper_kernels(repair))
        return;
    SCRATCH_TAKE(repair, {&need.address, need.on_device}, {&first_info, sizeof(int)});
    REQUEST_SET(&invert, {"devInfo", (int64_t)first_info});
    workspace_give(repair, &invert, &need);
    workspace_give(repair, &multiply, &need);
    repair->writing = true;
    nested_call_run(repair, &invert);
    nested_call_run(repair, &multiply);
    merge_info(repair, repair_info(repair), (void *)first_info, 1, 0);
}

static enum status_class predict_solver(struct repair *repair)
{
    return workspace_predict_overflow(repair, "syevd syevdx geqrf getrf potrf potri");
}

static enum fit fit_solver(struct repair *repair)
{
    if (predict_solver(repair))
        return FIT_SURE;
    return is_32_bit_solver(repair, "syevd syevdx geqrf getrf getrs potrf potri") &&
                   !repair_is_of_query(repair) && is_past_32_bits(repair)
               ? FIT_MAYBE
               : FIT_NONE;
}

static void run_solver(struct repair *repair)
{
    if (!repair_needs_live_stream(repair))
        return;
    if (problem_is(&repair->problem, "syevd syevdx"))
        run_eigensolver(repair);
    else if (problem_is(&repair->problem, "potri"))
        run_inverse(repair);
    else
        run_factorisation(repair);
}

const struct rewrite api64_solver = {
    .name = "64bit",
    .calls = ROUTINES | QUERIES,
    .answers = "workspace.overflow workspace.wrapped",
    .predict = predict_solver,
    .fit = fit_solver,
    .run = run_solver,
};
