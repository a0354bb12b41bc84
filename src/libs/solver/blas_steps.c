#include "libs/solver/blas_steps.h"

#include "loader/objects.h"
#include "repair/element.h"
#include "repair/nested_call.h"

#define CUBLAS(repair, name) ((__typeof__(&(name)))sibling_symbol((repair)->call->real, #name))

/* cublasDestroy synchronizes the device and invalidates any capture. So each context has one
 * handle, which is never destroyed, and repairs use it one at a time. */
bool blas_take(struct repair *repair)
{
    struct context_resources *resources = repair->resources;
    cublasHandle_t made;
    if (!repair_needs_resources(repair) || !repair_needs_live_stream(repair))
        return false;
    if (!CUBLAS(repair, cublasCreate_v2) || !CUBLAS(repair, cublasSetStream_v2))
        return repair_fail(repair, "it needs cuBLAS, and no shared one is loaded");

    lock_take(&resources->blas_lock);
    if (!resources->blas && !CUBLAS(repair, cublasCreate_v2)(&made))
        resources->blas = made;
    bool has_handle = resources->blas;
    lock_release(&resources->blas_lock);
    return has_handle || repair_fail(repair, "no cuBLAS handle could be made for it");
}

static void run_in_turn(struct repair *repair, struct request *request)
{
    struct context_resources *resources = repair->resources;
    if (repair_has_failed(repair))
        return;
    lock_take(&resources->blas_lock);
    if (CUBLAS(repair, cublasSetStream_v2)(resources->blas, repair->stream))
        repair_fail(repair, "cuBLAS refused its stream");
    nested_call_run(repair, request);
    lock_release(&resources->blas_lock);
}

static void begin(const struct repair *repair, struct request *request, int type,
                  const char *routine)
{
    struct phrase name = phrase("cublas%c%s", type_letter(type), routine);
    request_begin(request, function_find(name.text), sibling_symbol(repair->call->real, name.text));
    REQUEST_SET(request, {"handle", ADDRESS(repair->resources->blas)});
}

void blas_multiply(struct repair *repair, int64_t m, int64_t n, int64_t k, double alpha,
                   struct matrix a, struct matrix b, double beta, struct matrix c)
{
    struct element scalars[] = {element_of(c.type, alpha, 0), element_of(c.type, beta, 0)};
    struct request request;
    if (!m || !n || (!k && beta == 1))
        return;
    begin(repair, &request, c.type, "gemm_v2");
    REQUEST_SET(&request, {"transa", matrix_operation(a)}, {"transb", matrix_operation(b)},
                {"m", m}, {"n", n}, {"k", k}, {"alpha", ADDRESS(&scalars[0])},
                {"A", matrix_argument(a)}, {"lda", a.ld}, {"B", matrix_argument(b)}, {"ldb", b.ld},
                {"beta", ADDRESS(&scalars[1])}, {"C", matrix_argument(c)}, {"ldc", c.ld});
    run_in_turn(repair, &request);
}

void blas_triangle(struct repair *repair, enum triangle_use use, cublasSideMode_t side,
                   struct triangle triangle, int64_t m, int64_t n, double alpha, struct matrix b)
{
    struct element scalar = element_of(b.type, alpha, 0);
    struct request request;
    if (!m || !n)
        return;
    begin(repair, &request, b.type,
          use == MULTIPLY_BY ? "trmm_v2"
          : b.array          ? "trsmBatched"
                             : "trsm_v2");
    REQUEST_SET(&request, {"side", side}, {"uplo", triangle.stored},
                {"trans", matrix_operation(triangle.matrix)}, {"diag", triangle.diagonal}, {"m", m},
                {"n", n}, {"alpha", ADDRESS(&scalar)}, {"A", matrix_argument(triangle.matrix)},
                {"lda", triangle.matrix.ld}, {"B", matrix_argument(b)}, {"ldb", b.ld},
                {"C", matrix_argument(b)}, {"ldc", b.ld}, {"batchCount", repair->problem.batch});
    run_in_turn(repair, &request);
}

struct triangle cholesky_factor(struct matrix matrix, cublasFillMode_t stored)
{
    struct triangle factor = {matrix, stored, CUBLAS_DIAG_NON_UNIT};
    return stored == CUBLAS_FILL_MODE_UPPER ? triangle_adjoint(factor) : factor;
}
