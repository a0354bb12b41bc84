#include "output/setup_fields.h"

#include "api/enums.h"
#include "decode/descriptors.h"
#include "decode/scalars.h"
#include "loader/objects.h"
#include "output/fields.h"
#include "state/memory.h"
#include "util/names.h"
#include "util/safe_read.h"

#include <inttypes.h>

enum { GROUPS_LOGGED = 256, ALGORITHM_WORDS = 8 };

static void add_hexadecimal(struct text *json, const char *key, uint64_t value)
{
    json_string(json, key, phrase("0x%" PRIx64, value).text);
}

static void add_modes(struct text *json, const struct facts *facts)
{
    static const struct {
        const char *key, *getter;
        enum library library;
        const uint8_t *enumeration;
    } modes[] = {
        {"pointer", "cublasGetPointerMode_v2", LIBRARY_CUBLAS, &enum_cublasPointerMode_t},
        {"math", "cublasGetMathMode", LIBRARY_CUBLAS, &enum_cublasMath_t},
        {"atomics", "cublasGetAtomicsMode", LIBRARY_CUBLAS, &enum_cublasAtomicsMode_t},
        {"math", "cusolverDnGetMathMode", LIBRARY_CUSOLVER, &enum_cusolverMathMode_t},
        {"deterministic", "cusolverDnGetDeterministicMode", LIBRARY_CUSOLVER,
         &enum_cusolverDeterministicMode_t},
    };
    const struct call *call = facts->call;
    if (!facts->handle.known || facts->handle.destroyed || !call_parameter(call, "handle"))
        return;
    json_open(json, "modes", '{');
    for (size_t i = 0; i < COUNT(modes); i++) {
        if (modes[i].library != call->function->library)
            continue;
        int (*get)(void *, int *) = sibling_symbol(call->real, modes[i].getter);
        int mode = 0;
        if (get && get(call_pointer(call, "handle"), &mode) == 0)
            field_of_enum(json, modes[i].key, *modes[i].enumeration, mode);
    }
    json_close(json, '}');
}

static void add_memory(struct text *json, const struct call *call)
{
    static const char *const names[] = {
        [MEMORY_UNKNOWN] = "unknown", [MEMORY_NOTHING] = "unmapped", [MEMORY_HOST] = "host",
        [MEMORY_PINNED] = "pinned",   [MEMORY_MANAGED] = "managed",  [MEMORY_DEVICE] = "device"};
    json_open(json, "memory", '{');
    FOR_EACH_PARAMETER (parameter, call->function)
        if (parameter->type.pointer_depth && argument_pointer(call, parameter))
            json_name(json, parameter_name(parameter),
                      names[memory_at(argument_pointer(call, parameter)).kind]);
    json_close(json, '}');
}

static void add_scalars(struct text *json, const struct facts *facts)
{
    const struct interval *interval = &facts->problem.interval;
    if (interval->known)
        json_bool(json, "empty_interval", interval->low >= interval->high);
    if (!call_parameter(facts->call, "alpha"))
        return;
    json_open(json, "scalars", '{');
    FOR_EACH_PARAMETER (parameter, facts->call->function) {
        const char *name = parameter_name(parameter);
        const char *kind = listed("alpha,beta", name)
                               ? host_scalar_kind(facts->call, &facts->problem, parameter)
                               : NULL;
        if (kind)
            json_name(json, name, kind);
    }
    json_close(json, '}');
}

static void add_groups(struct text *json, const struct call *call)
{
    int64_t count = call_integer(call, "group_count", 0), value;
    if (count < 1 || count > GROUPS_LOGGED)
        return;
    json_open(json, "groups", '{');
    FOR_EACH_PARAMETER (parameter, call->function) {
        const char *name = parameter_name(parameter);
        if (!matches_any("trans?_array [mnk]_array ld?_array group_size", name))
            continue;
        size_t size = parameter->type.kind == KIND_I64 ? sizeof(int64_t) : sizeof(int32_t);
        const char *array = argument_pointer(call, parameter);
        json_open(json, name, '[');
        for (int64_t i = 0;
             array && i < count && safe_read(&value, bytes_past(array, (size_t)i * size), size);
             i++)
            json_signed(json, NULL, size == sizeof value ? value : (int32_t)value);
        json_close(json, ']');
    }
    json_close(json, '}');
}

static void add_descriptors(struct text *json, const struct call *call)
{
    struct attributes attributes;
    json_open(json, "descriptors", '{');
    FOR_EACH_PARAMETER (parameter, call->function) {
        if (!descriptor_attributes(call, parameter, &attributes))
            continue;
        json_open(json, parameter_name(parameter), '{');
        for (const struct attribute *it = attributes.each; it < attributes.each + attributes.count;
             it++) {
            json_open(json, it->name, '{');
            json_unsigned(json, "bytes", it->size);
            if (ends_with(it->name, "_POINTER"))
                add_hexadecimal(json, "value", (uint64_t)it->value);
            else
                json_signed(json, "value", it->value);
            json_close(json, '}');
        }
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void add_algorithm(struct text *json, const struct call *call)
{
    uint64_t words[ALGORITHM_WORDS];
    if (!safe_read(words, call_pointer(call, "algo"), sizeof words))
        return;
    json_open(json, "algorithm", '[');
    for (size_t i = 0; i < COUNT(words); i++)
        add_hexadecimal(json, NULL, words[i]);
    json_close(json, ']');
}

void fields_of_setup(struct text *json, const struct facts *facts)
{
    const struct call *call = facts->call;
    const char *name = call_name(call);
    bool lt =
        matches_any("cublasLtMatmul cublasLtMatmulAlgoGetHeuristic cublasLtMatmulAlgoCheck", name);
    bool gemm = problem_is(&facts->problem, "gemm") && !starts_with(name, "cublasXt");
    bool solver = starts_with(name, "cusolverDn") && call_parameter(call, "n");
    if (facts->fault_context.error || !(lt || gemm || solver))
        return;
    add_modes(json, facts);
    add_memory(json, call);
    add_scalars(json, facts);
    add_groups(json, call);
    if (lt) {
        add_descriptors(json, call);
        add_algorithm(json, call);
    }
}
