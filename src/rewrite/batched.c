/* tile, for batched routines past their limits. Their pointers are on the device, where a loop of
 * plain calls could read them only by waiting, so other batched routines stand in. */
#include "decode/limits.h"
#include "rewrite/blas.h"
#include "rewrite/copy.h"
#include "rewrite/nested_call.h"
#include "rewrite/rewrites.h"
#include "rewrite/scratch.h"

static enum status_class predict_inverse(struct repair *repair)
{
    return repair_is_of(repair, "*matinvBatched") && repair->problem.n > LARGEST_BATCHED_SIDE &&
                   repair->problem.batch && call_pointer(repair->call, "info")
               ? by_measured_limit(repair, STATUS_INVALID)
               : STATUS_OTHER;
}

/* matinv leaves A as it was, so the factors go into scratch. */
static void run_inverse(struct repair *repair)
{
    int64_t n = repair->problem.n, batch = repair->problem.batch;
    struct matrix a = repair_matrix(repair, "A"), inverse = repair_matrix(repair, "Ainv");
    struct matrix factors = {.type = a.type, .ld = n, .stride = n * n};
    int64_t each = matrix_bytes(a.type, n, n),
            piece = least(batch, most(scratch_budget(repair) / each, 1));
    uintptr_t list = 0, pivots = 0;
    char letter = type_letter(a.type);
    repair_say(repair, "ran as cublas%cgetrfBatched on a copy, and cublas%cgetriBatched", letter,
               letter);
    if (!SCRATCH_TAKE(repair, {&factors.address, product(each, piece)},
                      {&list, product(piece, sizeof(void *))},
                      {&pivots, product(n * piece, sizeof(int))}))
        return;
    write_pointer_array(repair, list, factors, piece);
    for (int64_t first = 0; first < batch && !repair_has_failed(repair); first += piece) {
        int64_t count = least(piece, batch - first);
        struct matrix_copy copy = whole_copy(factors, matrix_member(a, first), n, n);
        copy.members = count;
        copy_matrix(repair, &copy);
        repair->writing = true;
        for (const char *step = "fi"; *step; step++) {
            struct request request;
            nested_call_begin(repair, &request,
                              phrase("cublas%cgetr%cBatched", letter, *step).text);
            REQUEST_SET(&request, {"A", (int64_t)list}, {"lda", n}, {"P", (int64_t)pivots},
                        {"C", matrix_argument(matrix_member(inverse, first))}, {"ldc", inverse.ld},
                        {"info", ADDRESS((int *)call_pointer(repair->call, "info") + first)},
                        {"batchSize", count});
            nested_call_run(repair, &request);
        }
    }
}

const struct rewrite tile_inverse = {REWRITE_TILE, predict_inverse, NULL, run_inverse};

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

const struct rewrite tile_right_hand_sides = {REWRITE_TILE, predict_sides, NULL, run_sides};
