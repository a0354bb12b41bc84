/* The FLOPs and the shape of a cublasLtMatmul, for traces and metrics. */
#include "api/flops.h"
#include "libs/blas/layout_fields.h"
#include "libs/blas/matmul.h"

/* Kept by each thread, so that two cuBLASLts in a process need no lock. */
static const struct layout_reader *reader_beside(void *real)
{
    static THREAD_LOCAL void *known;
    static THREAD_LOCAL struct layout_reader reader;
    if (UNLIKELY(known != real))
        reader = layout_reader_beside(known = real);
    return &reader;
}

double matmul_flops(const struct call *call, struct matmul_shape *wanted)
{
    const struct layout_reader *reader = reader_beside(call->real);
    enum { A_DESC = 4, B_DESC = 6, D_DESC = 11 };
    const struct parameter *first = parameters_begin(call->function);
    const void *a = argument_pointer(call, first + A_DESC),
               *b = argument_pointer(call, first + B_DESC),
               *d = argument_pointer(call, first + D_DESC);
    if (!reader->get || !a || !b || !d)
        return 0;
    struct matmul_shape shape = {.m = layout_read(reader, d, LAYOUT_ROWS),
                                 .n = layout_read(reader, d, LAYOUT_COLUMNS),
                                 .k = layout_read(reader, a, LAYOUT_ROWS),
                                 .batch = (int32_t)layout_read(reader, d, LAYOUT_BATCH),
                                 .type = (int32_t)layout_read(reader, a, LAYOUT_TYPE)};
    if (shape.k == shape.m)
        shape.k = layout_read(reader, a, LAYOUT_COLUMNS);
    if (wanted) {
        shape.lda = layout_read(reader, a, LAYOUT_LD);
        shape.ldb = layout_read(reader, b, LAYOUT_LD);
        shape.ldc = layout_read(reader, d, LAYOUT_LD);
        *wanted = shape;
    }
    return 2 * cost_of_type(shape.type) * (double)shape.m * (double)shape.n * (double)shape.k *
           shape.batch;
}
