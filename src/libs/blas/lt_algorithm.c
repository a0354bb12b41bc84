#include "libs/blas/lt_algorithm.h"

#include "libs/blas/known_bugs.h"
#include "libs/blas/lt.h"
#include "repair/nested_call.h"

enum { CANDIDATES = 16, BEST_ALIGNMENT = 256 };

static struct algorithm_use use_of(const struct product *piece)
{
    struct algorithm_use use = {.k = piece->size[AXIS_K],
                                .input_type = piece->operands[A].type,
                                .output_type = piece->operands[D].type,
                                .has_amax = piece->extras.amax};
    for (int i = A; i <= D; i++)
        use.widest_ld_bytes = most(use.widest_ld_bytes,
                                   matrix_bytes(piece->operands[i].type, piece->operands[i].ld, 1));
    return use;
}

bool lt_risks_bug(const struct repair *repair, const struct product *piece)
{
    struct algorithm_use use = use_of(piece);
    return !piece->only_asks &&
           some_algorithm_has_bug(lt_address(repair->call), repair->resources->device.sm, &use);
}

/* Under capture, cuBLAS allocates its workspace in the graph, which then cannot be cloned. */
bool lt_must_choose(const struct repair *repair, const struct product *piece)
{
    return lt_risks_bug(repair, piece) || (repair->captured && !piece->lt);
}

void lt_begin(const struct repair *repair, const struct lt_library *lt, const char *function,
              const struct descriptors *made, struct request *request)
{
    request_begin(request, function_find(function), sibling_symbol(lt->address, function));
    REQUEST_SET(request, {"lightHandle", ADDRESS(call_pointer(repair->call, "lightHandle handle"))},
                {"stream", ADDRESS(repair->stream)},
                {"computeDesc operationDesc", ADDRESS(made->operation)},
                {"Adesc", ADDRESS(made->layouts[A])}, {"Bdesc", ADDRESS(made->layouts[B])},
                {"Cdesc", ADDRESS(made->layouts[C])}, {"Ddesc", ADDRESS(made->layouts[D])});
}

/* The pointers in an array cannot be seen. cuBLAS asks that they be aligned to 16 bytes where k is
 * a multiple of 8. */
static uint32_t alignment_of(const struct product *piece, int operand)
{
    struct matrix matrix = piece->operands[operand];
    uintptr_t bits = matrix.address | BEST_ALIGNMENT;
    if (matrix.array)
        bits |= piece->size[AXIS_K] % 8 ? (uintptr_t)type_size(matrix.type) : 16;
    return (uint32_t)(bits & -bits);
}

static bool is_sound(const struct repair *repair, const struct lt_library *lt,
                     const struct product *piece, const cublasLtMatmulHeuristicResult_t *result)
{
    struct algorithm algorithm;
    struct algorithm_use use = use_of(piece);
    size_t size;
#define READ(name, field)                                                                     \
    !lt->AlgoConfigGetAttribute(&result->algo, CUBLASLT_ALGO_CONFIG_##name, &algorithm.field, \
                                sizeof algorithm.field, &size)
    return !result->state && READ(ID, id) && READ(SPLITK_NUM, splits) && READ(STAGES_ID, stages) &&
           !algorithm_has_bug(lt->address, repair->resources->device.sm, &use, algorithm);
#undef READ
}

static bool choose_within(struct repair *repair, const struct lt_library *lt,
                          const struct product *piece, const struct descriptors *made,
                          uint64_t workspace, cublasLtMatmulAlgo_t *chosen)
{
    cublasLtMatmulPreference_t preference;
    cublasLtMatmulHeuristicResult_t results[CANDIDATES];
    struct request request;
    int found = 0;
    if (lt->PreferenceCreate(&preference))
        return false;
#define PREFER(name, value) \
    lt->PreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_##name, &(value), sizeof(value))
    uint32_t wide_sums = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    PREFER(MAX_WORKSPACE_BYTES, workspace);
    PREFER(REDUCTION_SCHEME_MASK, wide_sums);
    for (int i = A; i <= D; i++) {
        uint32_t alignment = alignment_of(piece, i);
        PREFER(MIN_ALIGNMENT_A_BYTES + i, alignment);
    }
#undef PREFER
    lt_begin(repair, lt, "cublasLtMatmulAlgoGetHeuristic", made, &request);
    REQUEST_SET(&request, {"preference", ADDRESS(preference)}, {"requestedAlgoCount", CANDIDATES},
                {"heuristicResultsArray", ADDRESS(results)}, {"returnAlgoCount", ADDRESS(&found)});
    if (request_is_ready(&request))
        nested_call_query(repair, &request);
    lt->PreferenceDestroy(preference);

    for (int i = 0; i < found && !request.call.status; i++)
        if (is_sound(repair, lt, piece, &results[i])) {
            *chosen = results[i].algo;
            return true;
        }
    return false;
}

/* With a workspace, all candidates may split k alike. With none, they do not split it. */
bool lt_choose(struct repair *repair, const struct lt_library *lt, const struct product *piece,
               const struct descriptors *made, cublasLtMatmulAlgo_t *chosen)
{
    return (piece->workspace_bytes &&
            choose_within(repair, lt, piece, made, (uint64_t)piece->workspace_bytes, chosen)) ||
           choose_within(repair, lt, piece, made, 0, chosen);
}
