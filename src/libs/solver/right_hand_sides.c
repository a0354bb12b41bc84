/* tile, for potrsBatched with more than one right-hand side. Its pointers are on the device, so a
 * loop of unbatched calls would need a synchronization. Batched BLAS is used instead. */
#include "libs/solver/blas_steps.h"
#include "libs/solver/solver.h"
#include "repair/copy.h"

static enum status_class predict_sides(struct repair *repair)
{
    return repair_is_of(repair, "*potrsBatched") && call_integer(repair->call, "nrhs", 0) > 1 &&
                   repair->problem.n && repair->problem.batch &&
                   call_pointer(repair->call, "d_info")
               ? by_measured_limit(repair, STATUS_INVALID)
               : STATUS_OTHER;
}

static void run_sides(struct repair *repair)
{
    const struct call *call = repair->call;
    int64_t n = repair->problem.n, sides = call_integer(call, "nrhs", 0);
    struct matrix b = repair_matrix(repair, "B");
    struct triangle lower = cholesky_factor(repair_matrix(repair, "A"),
                                            (cublasFillMode_t)call_integer(call, "uplo", 0));
    repair_say(repair, "ran as two calls of cublas%ctrsmBatched", type_letter(b.type));
    if (!blas_take(repair) || !load_helper_kernels(repair))
        return;
    repair->writing = true;
    blas_triangle(repair, SOLVE_WITH, CUBLAS_SIDE_LEFT, lower, n, sides, 1, b);
    blas_triangle(repair, SOLVE_WITH, CUBLAS_SIDE_LEFT, triangle_adjoint(lower), n, sides, 1, b);
    clear_info(repair);
}

const struct rewrite tile_right_hand_sides = {
    .name = "tile",
    .calls = ROUTINES,
    .answers = "argument.out-of-range",
    .predict = predict_sides,
    .run = run_sides,
};
