/* Applying and forming the Q of a QR factorisation, which have no 64-bit forms, and whose
 * workspaces grow with the height of the matrix. Here the reflectors are taken a block at a time,
 * as I - V T V', and V is read where it lies. */
#include "libs/solver/blas_steps.h"
#include "libs/solver/solver.h"
#include "libs/solver/workspace.h"
#include "repair/copy.h"

enum { BLOCK = 256 };

struct reflectors {
    struct matrix a, tau; /* tau is one row */
    int64_t height, count, block;
    int64_t panel; /* how much of the other matrix is taken at once */
    struct matrix top, gram, t, w;
};

struct block {
    int64_t first, width, below;
    struct matrix rest; /* V under its unit lower triangle, which is `top` */
};

static bool prepare(struct repair *repair, int64_t height, int64_t across, struct reflectors *q)
{
    struct matrix a = repair_matrix(repair, "A");
    int64_t count = repair->problem.k, block = least(count, BLOCK);
    int64_t square = matrix_bytes(a.type, block, block);
    int64_t panel =
        least(across, most(scratch_budget(repair) / 4 / matrix_bytes(a.type, block, 1), 1));
    struct matrix blank = {.type = a.type, .ld = block};
    *q = (struct reflectors){a,      matrix_of(call_pointer(repair->call, "tau"), a.type, 1),
                             height, count,
                             block,  panel,
                             blank,  blank,
                             blank,  blank};
    if (count > height)
        return repair_fail(repair, "it has more reflectors than rows");
    repair_say(repair, "ran as matrix products, on %" PRId64 " reflector%s at a time", block,
               plural(block));
    return blas_take(repair) && load_helper_kernels(repair) &&
           SCRATCH_TAKE(repair, {&q->top.address, square}, {&q->gram.address, square},
                        {&q->t.address, square},
                        {&q->w.address, matrix_bytes(a.type, block, most(panel, block))});
}

/* With D = diag(tau) and U the strict upper triangle of V'V, T = (I + D U)^-1 D. That divides by
 * no tau, any of which may be 0. */
static struct block form_block(struct repair *repair, const struct reflectors *q, int64_t first)
{
    int64_t width = least(q->block, q->count - first);
    struct block block = {first, width, q->height - first - width,
                          matrix_at(q->a, first + width, first)};
    struct matrix vv = q->w;
    vv.ld = q->block;
    repair->writing = false;
    struct matrix_copy lower = whole_copy(
        matrix_transposed(q->top), matrix_transposed(matrix_at(q->a, first, first)), width, width);
    lower.region = STRICTLY_UPPER;
    copy_matrix(repair, &lower);
    fill_matrix(repair, matrix_diagonal(q->top), 1, width, element_of(q->a.type, 1, 0));
    fill_matrix(repair, q->t, width, width, (struct element){0});
    copy_whole(repair, matrix_diagonal(q->t), matrix_at(q->tau, 0, first), 1, width);
    blas_multiply(repair, width, width, width, 1, matrix_adjoint(q->top), q->top, 0, vv);
    blas_multiply(repair, width, width, block.below, 1, matrix_adjoint(block.rest), block.rest, 1,
                  vv);
    blas_multiply(repair, width, width, width, 1, q->t, vv, 0, q->gram);
    blas_triangle(repair, SOLVE_WITH, CUBLAS_SIDE_LEFT,
                  (struct triangle){q->gram, CUBLAS_FILL_MODE_UPPER, CUBLAS_DIAG_UNIT}, width,
                  width, 1, q->t);
    return block;
}

static struct triangle t_of(const struct reflectors *q, bool adjoint)
{
    struct triangle t = {q->t, CUBLAS_FILL_MODE_UPPER, CUBLAS_DIAG_NON_UNIT};
    return adjoint ? triangle_adjoint(t) : t;
}

/* C -= V T (V' C) */
static void apply_on_left(struct repair *repair, const struct reflectors *q, struct block block,
                          bool adjoint, struct matrix c, int64_t columns)
{
    struct matrix upper = matrix_at(c, block.first, 0), lower = matrix_at(upper, block.width, 0);
    repair->writing = false;
    blas_multiply(repair, block.width, columns, block.width, 1, matrix_adjoint(q->top), upper, 0,
                  q->w);
    blas_multiply(repair, block.width, columns, block.below, 1, matrix_adjoint(block.rest), lower,
                  1, q->w);
    blas_triangle(repair, MULTIPLY_BY, CUBLAS_SIDE_LEFT, t_of(q, adjoint), block.width, columns, 1,
                  q->w);
    repair->writing = true;
    blas_multiply(repair, block.below, columns, block.width, -1, block.rest, q->w, 1, lower);
    blas_multiply(repair, block.width, columns, block.width, -1, q->top, q->w, 1, upper);
}

/* C -= (C V) T V' */
static void apply_on_right(struct repair *repair, const struct reflectors *q, struct block block,
                           bool adjoint, struct matrix c, int64_t rows)
{
    struct matrix left = matrix_at(c, 0, block.first), right = matrix_at(left, 0, block.width),
                  w = q->w;
    w.ld = q->panel;
    repair->writing = false;
    blas_multiply(repair, rows, block.width, block.width, 1, left, q->top, 0, w);
    blas_multiply(repair, rows, block.width, block.below, 1, right, block.rest, 1, w);
    blas_triangle(repair, MULTIPLY_BY, CUBLAS_SIDE_RIGHT, t_of(q, adjoint), rows, block.width, 1,
                  w);
    repair->writing = true;
    blas_multiply(repair, rows, block.below, block.width, -1, w, matrix_adjoint(block.rest), 1,
                  right);
    blas_multiply(repair, rows, block.width, block.width, -1, w, matrix_adjoint(q->top), 1, left);
}

static enum status_class predict_applying(struct repair *repair)
{
    /* The complex forms take no plain transpose, and the real ones no conjugate. */
    int64_t trans = call_integer(repair->call, "trans", CUBLAS_OP_N);
    if (!problem_is(&repair->problem, "ormqr") ||
        (trans && (trans == CUBLAS_OP_C) != type_is_complex(call_data_type(repair->call))))
        return STATUS_OTHER;
    return workspace_predict_overflow(repair, "ormqr");
}

static void run_applying(struct repair *repair)
{
    const struct problem *problem = &repair->problem;
    bool left = call_integer(repair->call, "side", 0) == CUBLAS_SIDE_LEFT;
    bool adjoint = call_integer(repair->call, "trans", 0) != CUBLAS_OP_N;
    int64_t across = left ? problem->n : problem->m;
    struct reflectors q;
    if (workspace_answer_small(repair) ||
        !prepare(repair, left ? problem->m : problem->n, across, &q))
        return;
    struct matrix c = repair_matrix(repair, "C");
    for (int64_t i = 0, blocks = parts_of(q.count, q.block); i < blocks; i++) {
        struct block block =
            form_block(repair, &q, (left == adjoint ? i : blocks - 1 - i) * q.block);
        for (int64_t at = 0; at < across; at += q.panel) {
            if (left)
                apply_on_left(repair, &q, block, adjoint, matrix_at(c, 0, at),
                              least(q.panel, across - at));
            else
                apply_on_right(repair, &q, block, adjoint, matrix_at(c, at, 0),
                               least(q.panel, across - at));
        }
    }
    clear_info(repair);
}

const struct rewrite tile_applying_q = {
    .name = "tile",
    .calls = ROUTINES | QUERIES,
    .answers = "workspace.overflow workspace.wrapped",
    .predict = predict_applying,
    .run = run_applying,
};

static enum status_class predict_forming(struct repair *repair)
{
    const struct problem *problem = &repair->problem;
    return problem->m >= problem->n && problem->n >= problem->k
               ? workspace_predict_overflow(repair, "orgqr")
               : STATUS_OTHER;
}

static void put_identity(struct repair *repair, struct matrix a, int64_t rows, int64_t first,
                         int64_t count)
{
    fill_matrix(repair, matrix_at(a, 0, first), rows, count, (struct element){0});
    fill_matrix(repair, matrix_diagonal(matrix_at(a, first, first)), 1, count,
                element_of(a.type, 1, 0));
}

/* From the last block back. A block's own columns become [I; 0] - V (T top'). */
static void run_forming(struct repair *repair)
{
    int64_t m = repair->problem.m, n = repair->problem.n;
    struct reflectors q;
    if (workspace_answer_small(repair) || !prepare(repair, m, n, &q))
        return;
    for (int64_t i = parts_of(q.count, q.block) - 1; i >= 0; i--) {
        struct block block = form_block(repair, &q, i * q.block);
        int64_t width = block.width, end = block.first + width;
        repair->writing = true;
        if (end == q.count)
            put_identity(repair, q.a, m, end, n - end);
        for (int64_t at = end; at < n; at += q.panel)
            apply_on_left(repair, &q, block, false, matrix_at(q.a, 0, at), least(q.panel, n - at));
        blas_multiply(repair, width, width, width, 1, q.t, matrix_adjoint(q.top), 0, q.gram);
        blas_triangle(repair, MULTIPLY_BY, CUBLAS_SIDE_RIGHT,
                      (struct triangle){q.gram, CUBLAS_FILL_MODE_UPPER, CUBLAS_DIAG_NON_UNIT},
                      block.below, width, -1, block.rest);
        put_identity(repair, q.a, end, block.first, width);
        blas_multiply(repair, width, width, width, -1, q.top, q.gram, 1,
                      matrix_at(q.a, block.first, block.first));
    }
    clear_info(repair);
}

const struct rewrite api64_forming_q = {
    .name = "64bit",
    .calls = ROUTINES | QUERIES,
    .answers = "workspace.overflow workspace.wrapped",
    .predict = predict_forming,
    .run = run_forming,
};
