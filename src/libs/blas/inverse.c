/* tile, for matinvBatched past its size limit. Its pointers are on the device, so a loop of
 * unbatched calls would need a synchronization. Other batched routines are used instead. */
#include "api/limits.h"
#include "libs/blas/blas.h"
#include "repair/copy.h"
#include "repair/nested_call.h"
#include "repair/scratch.h"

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

const struct rewrite tile_inverse = {
    .name = "tile",
    .calls = ROUTINES,
    .answers = "solver.batched-size",
    .predict = predict_inverse,
    .run = run_inverse,
};
