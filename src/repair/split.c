#include "repair/split.h"

#include "api/limits.h"
#include "repair/nested_call.h"

static const char *const size_names[AXES] = {"m", "n", "nrhs", "batchCount batchSize"};

static bool spans(const struct extent *extent, enum axis axis)
{
    return equal(extent->formula, size_names[axis]);
}

static bool is_independent(const struct problem *problem, enum axis axis)
{
    if (!problem_is(problem, "gemv ger geam dgmm symm trsm axpy copy getrs asum"))
        return false;
    bool has_output = false;
    FOR_EACH_OPERAND (operand, problem) {
        int count = spans(&operand->rows, axis) + spans(&operand->columns, axis);
        /* A vector with a negative increment starts at its last element. */
        if (count > 1 || (operand->output && !count) ||
            (count && (operand->pointer_array || operand->step < 0)))
            return false;
        has_output |= operand->output;
    }
    return has_output;
}

static bool is_operand(const struct problem *problem, const struct parameter *parameter)
{
    FOR_EACH_OPERAND (operand, problem)
        if (operand->parameter == parameter)
            return true;
    return false;
}

/* Of a pointer that is no operand: its bytes for each member of a batch, or -1 where unknown. */
static int64_t bytes_per_member(const struct repair *repair, const struct parameter *parameter)
{
    const char *name = parameter_name(parameter);
    if (listed("info,d_info,devInfo", name))
        return repair_is_of(repair, "*getrs* *potrs* *geqrf* *gels*") ? 0 : sizeof(int);
    if (listed("infoArray,devInfoArray", name))
        return sizeof(int);
    if (listed("P,devIpiv,ipiv", name))
        return product(repair->problem.n, sizeof(int));
    if (equal(name, "h_R_nrmF"))
        return sizeof(double);
    return matches_any("handle params alpha beta *work* buffer*", name) ? 0 : -1;
}

bool split_plan(const struct repair *repair, struct tiling *tiling)
{
    const struct call *call = repair->call;
    if (problem_is(&repair->problem, "gemm matmul"))
        return false;
    FOR_EACH_PARAMETER (parameter, call->function)
        if (is_pointer(parameter->type) && !is_operand(&repair->problem, parameter) &&
            bytes_per_member(repair, parameter) < 0)
            return false;
    bool cuttable = false;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t size = call_integer(call, size_names[axis], 1);
        bool free = axis == AXIS_BATCH || is_independent(&repair->problem, axis);
        if (!size)
            return false;
        tiling->whole[axis] = size;
        tiling->piece[axis] = free && size >= FIRST_SIZE_SEEN_TO_FAIL ? SAFE_SIZE : size;
        tiling->finest[axis] = free ? 1 : size;
        cuttable |= tiling->finest[axis] < size;
    }

    return cuttable;
}

static int64_t operand_offset(const struct operand *operand, const struct tile *tile)
{
    if (operand->pointer_array)
        return product(tile->at[AXIS_BATCH], sizeof(void *));
    int64_t elements = product(tile->at[AXIS_BATCH], operand->stride);
    for (enum axis axis = AXIS_M; axis < AXIS_BATCH; axis++) {
        if (spans(&operand->rows, axis))
            elements = sum(elements, product(tile->at[axis], operand->vector ? operand->step : 1));
        if (spans(&operand->columns, axis))
            elements = sum(elements, product(tile->at[axis], operand->step));
    }
    return product(elements, type_size(operand->type));
}

static void advance(const struct repair *repair, struct request *request,
                    const struct parameter *parameter, int64_t bytes)
{
    int64_t address = argument_integer(repair->call, parameter);
    if (address && bytes)
        REQUEST_SET(request, {parameter_name(parameter), sum(address, bytes)});
}

void split_request(const struct repair *repair, const char *function, struct tile tile,
                   struct request *request)
{
    function ? nested_call_begin(repair, request, function)
             : nested_call_begin_same(repair, request);
    for (int axis = 0; axis < AXES; axis++)
        REQUEST_SET(request, {size_names[axis], tile.size[axis]});
    FOR_EACH_OPERAND (operand, &repair->problem)
        advance(repair, request, operand->parameter, operand_offset(operand, &tile));
    FOR_EACH_PARAMETER (parameter, repair->call->function)
        if (is_pointer(parameter->type) && !is_operand(&repair->problem, parameter))
            advance(repair, request, parameter,
                    product(tile.at[AXIS_BATCH], bytes_per_member(repair, parameter)));
    /* The batched SVD always gives the full U and V. */
    REQUEST_SET(request, {"econ", 0});
}

enum fit split_fit(const struct repair *repair, const struct tiling *tiling)
{
    if (tiling_count(tiling) > 1)
        return FIT_SURE;
    /* These routines refuse for many reasons, and size is seldom one. */
    return repair->failure == STATUS_INVALID ? FIT_NONE : FIT_MAYBE;
}

void split_say(struct repair *repair, const struct tiling *tiling)
{
    tiling_say(repair, tiling, (const char *const[]){"m", "n", "nrhs", "batch"});
}

struct tiling split_by_member(const struct repair *repair)
{
    struct tiling tiling = {0};
    for (int axis = 0; axis < AXES; axis++)
        tiling.piece[axis] = tiling.whole[axis] = call_integer(repair->call, size_names[axis], 1);
    tiling.piece[AXIS_BATCH] = 1;
    return tiling;
}
