#include "libs/blas/matmul.h"

#include "loader/objects.h"
#include "state/handles.h"
#include "util/names.h"
#include "util/safe_read.h"

#include <cublasLt.h>

/* Spelled out, since older toolkits' headers lack them. */
enum { DESC_A_SCALE_MODE = 31, DESC_D_SCALE_MODE = 34 };

struct descriptor {
    int (*get)(const void *descriptor, int attribute, void *value, size_t size, size_t *written);
    const void *address;
};

/* The library reads a descriptor without checking the pointer, so we check it first. */
static bool open_descriptor(const struct call *call, const char *names, const char *getter,
                            size_t size, struct descriptor *descriptor)
{
    descriptor->get = sibling_symbol(call->real, getter);
    descriptor->address = call_pointer(call, names);
    return descriptor->get && is_readable(descriptor->address, size);
}

static bool read_attribute(struct descriptor descriptor, int attribute, void *value, size_t size)
{
    size_t written;
    return descriptor.get(descriptor.address, attribute, value, size, &written) == 0;
}

#define READ(descriptor, attribute, field) \
    read_attribute(descriptor, CUBLASLT_##attribute, &(field), sizeof(field))

static bool decode_matrix(const struct call *call, const char *name, struct problem *problem)
{
    struct descriptor layout;
    struct operand *operand = &problem->operands[problem->operand_count++];
    *operand = (struct operand){.name = name,
                                .input = !equal(name, "D"),
                                .output = equal(name, "D"),
                                .has_address = call_parameter(call, name),
                                .address = call_pointer(call, name),
                                .rows.formula = "rows",
                                .columns.formula = "cols"};
    copy_text(operand->step_name, sizeof operand->step_name, phrase("%sdesc.ld", name).text);
    /* C may be left undescribed, and is then like D. */
    struct phrase descriptor = phrase("%sdesc", name);
    if (equal(name, "C") && !call_pointer(call, "Cdesc"))
        descriptor = phrase("Ddesc");
    int32_t order, batch;
    if (!open_descriptor(call, descriptor.text, "cublasLtMatrixLayoutGetAttribute",
                         sizeof(cublasLtMatrixLayoutOpaque_t), &layout) ||
        !READ(layout, MATRIX_LAYOUT_TYPE, operand->type) ||
        !READ(layout, MATRIX_LAYOUT_ROWS, operand->rows.value) ||
        !READ(layout, MATRIX_LAYOUT_COLS, operand->columns.value) ||
        !READ(layout, MATRIX_LAYOUT_LD, operand->step) ||
        !READ(layout, MATRIX_LAYOUT_ORDER, order) ||
        !READ(layout, MATRIX_LAYOUT_BATCH_COUNT, batch) ||
        !READ(layout, MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, operand->stride))
        return false;
    operand->row_major = order == CUBLASLT_ORDER_ROW;
    uint32_t batch_mode = 0;
    read_attribute(layout, LAYOUT_BATCH_MODE, &batch_mode, sizeof batch_mode);
    /* A grouped layout has its sizes in arrays on the device, and answers 0 for them here. */
    if (batch_mode > BATCH_MODE_POINTER_ARRAY)
        return false;
    operand->pointer_array = batch_mode;
    int64_t plane = 0;
    READ(layout, MATRIX_LAYOUT_PLANE_OFFSET, plane);
    problem->planar |= plane != 0;
    /* The tiled orders have leading dimensions of their own kind, which no rule checks. */
    if ((operand->tiled = order > CUBLASLT_ORDER_ROW))
        *operand->step_name = '\0';
    problem->batch = operand->batch = batch;
    struct descriptor algorithm;
    if (open_descriptor(call, "algo", "cublasLtMatmulAlgoCapGetAttribute",
                        sizeof(cublasLtMatmulAlgo_t), &algorithm))
        read_attribute(algorithm, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES + (*name - 'A'),
                       &operand->alignment, sizeof operand->alignment);
    problem_add_size(problem, phrase("%sdesc.rows", name).text, operand->rows.value, false);
    problem_add_size(problem, phrase("%sdesc.cols", name).text, operand->columns.value, false);
    return true;
}

/* An attribute that this release lacks keeps its 0. */
static void decode_features(struct descriptor operation, struct problem *problem)
{
    int32_t mode = 0;
    READ(operation, MATMUL_DESC_EPILOGUE, problem->epilogue);
    READ(operation, MATMUL_DESC_POINTER_MODE, mode);
    problem->has_other_features = mode > CUBLASLT_POINTER_MODE_DEVICE;
    problem->has_own_types = false;
    for (int attribute = DESC_A_SCALE_MODE; attribute <= DESC_D_SCALE_MODE; attribute++)
        problem->has_own_types |= read_attribute(operation, attribute, &mode, sizeof mode) && mode;
    FOR_EACH_OPERAND (operand, problem) {
        problem->has_own_types |= operand->tiled;
        problem->has_other_features |= operand->pointer_array;
    }
    problem->has_other_features |= problem->has_own_types;
}

bool matmul_decode(const struct call *call, struct problem *problem)
{
    struct descriptor operation;
    if (!open_descriptor(call, "computeDesc operationDesc", "cublasLtMatmulDescGetAttribute",
                         sizeof(cublasLtMatmulDescOpaque_t), &operation) ||
        !READ(operation, MATMUL_DESC_COMPUTE_TYPE, problem->compute) ||
        !READ(operation, MATMUL_DESC_SCALE_TYPE, problem->scale_type) ||
        !READ(operation, MATMUL_DESC_TRANSA, problem->transa) ||
        !READ(operation, MATMUL_DESC_TRANSB, problem->transb) ||
        !decode_matrix(call, "A", problem) || !decode_matrix(call, "B", problem) ||
        !decode_matrix(call, "C", problem) || !decode_matrix(call, "D", problem))
        return false;
    decode_features(operation, problem);
    const struct operand *a = problem_operand(problem, "A"), *d = problem_operand(problem, "D");
    problem->m = d->rows.value;
    problem->n = d->columns.value;
    problem->k = problem->transa ? a->rows.value : a->columns.value;
    return true;
}

void matmul_try_algorithm(const struct call *call, struct problem *problem)
{
    __typeof__(cublasLtMatmulAlgoCheck) *check =
        sibling_symbol(call->real, "cublasLtMatmulAlgoCheck");
    struct handle_state handle = handle_state_of(call);
    cublasLtMatmulAlgo_t algorithm;
    cublasLtMatmulHeuristicResult_t result;
    if (!check || !handle.known || handle.destroyed || !call_pointer(call, "computeDesc") ||
        !safe_read(&algorithm, call_pointer(call, "algo"), sizeof algorithm))
        return;
    void *c = call_pointer(call, "Cdesc"), *d = call_pointer(call, "Ddesc");
    problem->algorithm_refused =
        check(call_pointer(call, "lightHandle"), call_pointer(call, "computeDesc"),
              call_pointer(call, "Adesc"), call_pointer(call, "Bdesc"), c ? c : d, d, &algorithm,
              &result);
    problem->algorithm_workspace = problem->algorithm_refused ? 0 : result.workspaceSize;
}
