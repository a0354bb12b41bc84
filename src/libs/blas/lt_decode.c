#include "api/limits.h"
#include "libs/blas/lt.h"
#include "libs/blas/lt_library.h"
#include "repair/validate.h"
#include "util/safe_read.h"

/* Above every id of cuBLAS 13. */
enum { ATTRIBUTE_LIMIT = 64 };

/* Whether struct product represents this attribute, so that a repair can preserve it. */
static bool is_understood(int attribute)
{
    switch (attribute) {
    case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE:
    case CUBLASLT_MATMUL_DESC_SCALE_TYPE:
    case CUBLASLT_MATMUL_DESC_POINTER_MODE:
    case CUBLASLT_MATMUL_DESC_TRANSA:
    case CUBLASLT_MATMUL_DESC_TRANSB:
    case CUBLASLT_MATMUL_DESC_EPILOGUE:
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER:
    case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE:
    case CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE:
    case CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET:
    case CUBLASLT_MATMUL_DESC_A_SCALE_POINTER:
    case CUBLASLT_MATMUL_DESC_B_SCALE_POINTER:
    case CUBLASLT_MATMUL_DESC_C_SCALE_POINTER:
    case CUBLASLT_MATMUL_DESC_D_SCALE_POINTER:
    case CUBLASLT_MATMUL_DESC_AMAX_D_POINTER:
    case CUBLASLT_MATMUL_DESC_FAST_ACCUM:
        return true;
    default:
        return false;
    }
}

/* Compared with a new descriptor, so that attributes of later releases count too. */
static bool has_other_attributes(const struct lt_library *lt, cublasLtMatmulDesc_t given,
                                 const struct problem *problem)
{
    cublasLtMatmulDesc_t plain;
    if (lt->DescCreate(&plain, problem->compute, problem->scale_type))
        return true;
    bool differs = false;
    for (int attribute = 0; attribute < ATTRIBUTE_LIMIT && !differs; attribute++) {
        unsigned char set[64], usual[sizeof set];
        size_t size = 0;
        if (is_understood(attribute) || lt->DescGetAttribute(plain, attribute, NULL, 0, &size) ||
            !size)
            continue;
        differs = size > sizeof set || lt->DescGetAttribute(plain, attribute, usual, size, &size) ||
                  lt->DescGetAttribute(given, attribute, set, size, &size) ||
                  memcmp(set, usual, size) != 0;
    }
    lt->DescDestroy(plain);
    return differs;
}

static bool has_shape(const struct operand *operand, int operation, int64_t rows, int64_t columns)
{
    return operand->rows.value == (operation ? columns : rows) &&
           operand->columns.value == (operation ? rows : columns);
}

static bool layouts_are_plain(const struct problem *problem)
{
    FOR_EACH_OPERAND (operand, problem)
        if (operand->tiled || operand->pointer_array || problem->planar ||
            operand->batch != problem->batch)
            return false;
    return has_shape(&problem->operands[A], problem->transa, problem->m, problem->k) &&
           has_shape(&problem->operands[B], problem->transb, problem->k, problem->n) &&
           has_shape(&problem->operands[C], CUBLAS_OP_N, problem->m, problem->n);
}

static int usual_bias_type(const struct product *product)
{
    int d = product->operands[D].type;
    if (type_is_fp8(product->operands[A].type) && type_size(d) != 2)
        return product->operands[C].type == CUDA_R_16F ? CUDA_R_16F : CUDA_R_16BF;
    return d == CUDA_R_8I ? CUDA_R_32F : d;
}

static bool extras_are_reachable(const struct repair *repair, const struct product *product)
{
    const struct extras *extras = &product->extras;
    for (int i = A; i <= D; i++)
        if (extras->scales[i] && !gpu_can_reach(repair, extras->scales[i]))
            return false;
    struct matrix given = product->operands[BIAS];
    struct operand bias = {.has_address = product->has_bias,
                           .address = (void *)given.address,
                           .type = given.type,
                           .rows.value = product->size[AXIS_M],
                           .columns.value = 1,
                           .stride = given.stride};
    return (!extras->amax || gpu_can_reach(repair, extras->amax)) &&
           gpu_can_reach_operand(repair, &bias);
}

/* The transpose of A B is B' A'. */
static void transpose_product(struct product *product)
{
    struct product given = *product;
    for (int i = A; i <= D; i++) {
        int from = i > B ? i : A + B - i;
        product->operands[i] = matrix_transposed(given.operands[from]);
        product->extras.scales[i] = given.extras.scales[from];
    }
    product->size[AXIS_M] = given.size[AXIS_N];
    product->size[AXIS_N] = given.size[AXIS_M];
}

/* Uses the aligned part of the program's workspace. */
static void take_workspace(const struct call *call, struct product *product)
{
    int64_t given = ADDRESS(call_pointer(call, "workspace"));
    int64_t start = round_up(given, LT_WORKSPACE_ALIGNMENT);
    int64_t bytes = sum(call_integer(call, "workspaceSizeInBytes", 0), given - start);
    if (given && bytes > 0) {
        product->workspace = (uintptr_t)start;
        product->workspace_bytes = bytes;
    }
}

bool lt_decode(const struct repair *repair, struct product *product)
{
    struct lt_library lt;
    cublasLtMatmulDesc_t given = call_pointer(repair->call, "computeDesc operationDesc");
    if (!lt_library_find(repair->call, &lt) || !layouts_are_plain(&repair->problem) ||
        has_other_attributes(&lt, given, &repair->problem))
        return false;
    struct extras *extras = &product->extras;
    struct matrix *bias = &product->operands[BIAS];
    int32_t mode = 0, bias_type = -1;
    size_t size;
    /* An attribute that this release lacks keeps its value. */
#define READ(name, field) \
    lt.DescGetAttribute(given, CUBLASLT_MATMUL_DESC_##name, &(field), sizeof(field), &size)
    READ(POINTER_MODE, mode);
    READ(EPILOGUE, extras->epilogue);
    READ(BIAS_POINTER, bias->address);
    READ(BIAS_BATCH_STRIDE, bias->stride);
    READ(BIAS_DATA_TYPE, bias_type);
    READ(SM_COUNT_TARGET, extras->multiprocessors);
    READ(AMAX_D_POINTER, extras->amax);
    READ(FAST_ACCUM, extras->fast_sums);
    for (int i = A; i <= D; i++)
        READ(A_SCALE_POINTER + i, extras->scales[i]);
#undef READ
    take_workspace(repair->call, product);
    product->scale_type = repair->problem.scale_type;
    product->scalars_on_device = mode == CUBLASLT_POINTER_MODE_DEVICE;
    product->only_asks = !call_parameter(repair->call, "D");
    product->has_bias = extras->epilogue & CUBLASLT_EPILOGUE_BIAS;
    bias->type = bias_type < 0 ? usual_bias_type(product) : bias_type;
    bias->ld = product->size[AXIS_M];
    uint32_t activation = extras->epilogue & ~(uint32_t)CUBLASLT_EPILOGUE_BIAS;
    if (mode > CUBLASLT_POINTER_MODE_DEVICE ||
        (activation > CUBLASLT_EPILOGUE_RELU && activation != CUBLASLT_EPILOGUE_GELU))
        return false;
    if ((product->has_bias && (product->operands[D].transposed || !type_size(bias->type))) ||
        !(product->only_asks || extras_are_reachable(repair, product)))
        return false;
    if (product->operands[D].transposed)
        transpose_product(product);
    return true;
}

bool lt_has_epilogue(const struct product *product)
{
    return product->extras.epilogue > CUBLASLT_EPILOGUE_DEFAULT;
}

bool lt_validate(const struct repair *repair)
{
    const struct call *call = repair->call;
    int64_t count = call_integer(call, "requestedAlgoCount", 1);
    const struct parameter *preference = call_parameter(call, "preference"),
                           *results = call_parameter(call, "heuristicResultsArray result");
    if (count < 1 || (preference && !is_readable(argument_pointer(call, preference),
                                                 sizeof(cublasLtMatmulPreferenceOpaque_t))))
        return false;
    return !results || host_can_write(repair, argument_pointer(call, results),
                                      product(count, sizeof(cublasLtMatmulHeuristicResult_t)));
}
