#include "api/problem.h"

#include "api/enums.h"
#include "util/names.h"
#include "util/numbers.h"
#include "util/safe_read.h"

#include <cublas_v2.h>
#include <strings.h>

enum { GROUP_LIMIT = 4096 };

int problem_count(const struct call *call)
{
    return (int)most(1, least(call_integer(call, "group_count", 1), GROUP_LIMIT));
}

void problem_add_size(struct problem *problem, const char *name, int64_t value, bool narrow)
{
    if (problem->size_count == COUNT(problem->sizes))
        return;
    struct size *size = &problem->sizes[problem->size_count++];
    *size = (struct size){.value = value, .narrow = narrow};
    copy_text(size->name, sizeof size->name, name);
}

const struct operand *problem_operand(const struct problem *problem, const char *name)
{
    FOR_EACH_OPERAND (operand, problem)
        if (equal(operand->name, name))
            return operand;
    return NULL;
}

int call_data_type(const struct call *call)
{
    return (int)call_integer(call, "dataTypeA", call->function->data_type);
}

static struct phrase element_name(const struct parameter *parameter, int group)
{
    const char *name = parameter_name(parameter);
    return is_pointer(parameter->type) ? phrase("%s[%d]", name, group) : phrase("%s", name);
}

static void decode_sizes(const struct call *call, int group, struct problem *problem)
{
    FOR_EACH_PARAMETER (parameter, call->function) {
        const char *name = parameter_name(parameter);
        bool batch = listed("batchCount,batchSize,group_size", name);
        int64_t value;
        if (!(batch || matches_any("[mnk] [mnk]_array k[lu] nrhs group_count", name)) ||
            !scalar_argument(call, group, name, &value))
            continue;
        problem_add_size(problem, element_name(parameter, group).text, value,
                         parameter->type.kind == KIND_I32);
        if (batch)
            problem->batch = value;
    }
    scalar_argument(call, group, "m", &problem->m);
    scalar_argument(call, group, "n", &problem->n);
    scalar_argument(call, group, "k", &problem->k);
}

static bool names_operand(const char *name, const char *operand)
{
    static const char *const prefixes[] = {"", "d", "d_", "dev"};
    for (size_t i = 0; i < COUNT(prefixes); i++) {
        const char *rest = name + strlen(prefixes[i]);
        if (starts_with(name, prefixes[i]) && strncasecmp(rest, operand, strlen(operand)) == 0 &&
            (!rest[strlen(operand)] || strcasecmp(rest + strlen(operand), "array") == 0))
            return true;
    }
    return false;
}

static int decode_type(const struct call *call, const struct parameter *pointer)
{
    if (pointer->type.kind != KIND_VOID)
        return type_of_kind(pointer->type.kind);
    const struct parameter *beside =
        pointer + (library_of(call->function)->type_precedes_operand ? -1 : 1);
    return is_enum(beside->type, enum_cudaDataType_t) ? (int)argument_integer(call, beside)
                                                      : TYPE_UNKNOWN;
}

static void decode_layout(const struct call *call, int group, const struct parameter *pointer,
                          struct operand *operand)
{
    operand->step = operand->vector ? 1 : operand->rows.value;
    for (const struct parameter *next = pointer + 1; next < parameters_end(call->function);
         next++) {
        const char *name = parameter_name(next);
        if (starts_with(name, "stride")) {
            operand->stride = argument_integer(call, next);
        } else if (starts_with(name, operand->vector ? "inc" : "ld")) {
            if (!scalar_argument(call, group, name, &operand->step))
                return;
            copy_text(operand->step_name, sizeof operand->step_name,
                      element_name(next, group).text);
            operand->step_narrow = next->type.kind == KIND_I32;
        } else if (!is_enum(next->type, enum_cudaDataType_t)) {
            return;
        }
    }
}

static bool decode_operand(const struct call *call, int group, const struct operand_role *role,
                           struct operand *operand)
{
    const char *name = role->name + (*role->name == '~');
    FOR_EACH_PARAMETER (pointer, call->function) {
        if (!pointer->type.pointer_depth || !names_operand(parameter_name(pointer), name))
            continue;
        *operand = (struct operand){.name = name,
                                    .parameter = pointer,
                                    .input = name == role->name,
                                    .vector = !role->columns,
                                    .output = !pointer->type.constant,
                                    .pointer_array = pointer->type.pointer_depth > 1,
                                    .has_address = call->role != ROLE_WORKSPACE_QUERY,
                                    .address = argument_pointer(call, pointer),
                                    .type = decode_type(call, pointer)};
        if (!extent_evaluate(call, group, role->rows, &operand->rows) ||
            !extent_evaluate(call, group, role->columns ? role->columns : "1", &operand->columns))
            return false;
        decode_layout(call, group, pointer, operand);
        /* cuSOLVER's batches are contiguous, unless the call has a stride. */
        if (!operand->pointer_array && call_parameter(call, "batchSize") &&
            !call_parameter(call, "strideA"))
            operand->stride = operand->vector ? operand->rows.value
                                              : product(operand->step, operand->columns.value);
        return true;
    }
    return false;
}

static int decode_operation(const struct call *call, int group, const char *name)
{
    int64_t value = CUBLAS_OP_N;
    scalar_argument(call, group, name, &value);
    const struct parameter *parameter = call_parameter(call, name);
    if (!parameter || parameter->type.kind != KIND_CHAR)
        return (int)value;
    static const char letters[] = "NnTtCc";
    const char *letter = value ? strchr(letters, (int)value) : NULL;
    return letter ? (int)(letter - letters) / 2 : -1;
}

/* The forms that take no compute type say it in their name. */
static int decode_compute(const struct call *call)
{
    const struct parameter *given = call_parameter(call, "computeType");
    if (given && is_enum(given->type, enum_cublasComputeType_t))
        return compute_meant((int)argument_integer(call, given));
    const struct parameter *alpha = call_parameter(call, "alpha alpha_array");
    switch (alpha ? alpha->type.kind : KIND_VOID) {
    case KIND_F16:
        return CUBLAS_COMPUTE_16F;
    case KIND_F32:
    case KIND_C32:
        return CUBLAS_COMPUTE_32F;
    case KIND_F64:
    case KIND_C64:
        return CUBLAS_COMPUTE_64F;
    default:
        return TYPE_UNKNOWN;
    }
}

static bool decode_bound(const struct call *call, const char *name, int type, double *bound)
{
    const struct parameter *parameter = call_parameter(call, name);
    float narrow = 0;
    if (!parameter)
        return false;
    const void *address = is_pointer(parameter->type) ? argument_pointer(call, parameter)
                                                      : call->frame + parameter->word;
    if (type_real_part(type) == CUDA_R_64F)
        return safe_read(bound, address, sizeof *bound);
    bool read = safe_read(&narrow, address, sizeof narrow);
    *bound = narrow;
    return read;
}

void problem_decode(const struct call *call, int group, struct problem *problem)
{
    int64_t first_member = group ? sum(problem->first_member, problem->batch) : 0;
    *problem = (struct problem){.family = family_of(call->function),
                                .group = call_parameter(call, "group_count") ? group : -1,
                                .batch = 1,
                                .compute = TYPE_UNKNOWN,
                                .scale_type = TYPE_UNKNOWN};
    if (!problem->family)
        return;
    if (library_of(call->function)->decode_problem) {
        struct problem blank = *problem;
        blank.family = NULL;
        if (!library_of(call->function)->decode_problem(call, problem))
            *problem = blank;
        return;
    }
    decode_sizes(call, group, problem);
    problem->first_member = first_member;
    problem->transa = decode_operation(call, group, "transa");
    problem->transb = decode_operation(call, group, "transb");
    problem->compute = decode_compute(call);
    const struct operand_role *roles = problem->family->operands;
    for (unsigned i = 0; i < OPERAND_LIMIT && roles[i].name; i++)
        problem->operand_count +=
            decode_operand(call, group, &roles[i], &problem->operands[problem->operand_count]);
    struct interval *interval = &problem->interval;
    interval->known = decode_bound(call, "vl", problem->operands[0].type, &interval->low) &&
                      decode_bound(call, "vu", problem->operands[0].type, &interval->high);
}
