/* Routines that take a cudaDataType for each operand, and need those to agree. */
#include "api/enum_arguments.h"
#include "diagnose/rule.h"

/* What each type argument of a level-1 Ex routine or a 64-bit solver must be, given its data's. */
static int type_expected(const struct call *call, const char *name, int data)
{
    bool norm = strstr(call_name(call), "Nrm2") || strstr(call_name(call), "Asum");
    if (listed("dataTypeS,dataTypeW", name) || (norm && equal(name, "resultType")))
        return type_real_part(data);
    if (!listed("alphaType,executionType,executiontype", name))
        return data;
    return type_size(data) == 2 ? CUDA_R_32F : norm ? type_real_part(data) : data;
}

static bool data_type_is_supported(const char *name, int data)
{
    bool half = data == CUDA_R_16F || data == CUDA_R_16BF;
    int real = type_real_part(data);
    return real == CUDA_R_32F || real == CUDA_R_64F || (half && equal(name, "xType"));
}

/* A general real matrix may have complex eigenvalues. */
static bool fits_eigenvalues(int given, int data)
{
    return given == data ||
           (type_is_complex(given) && type_real_part(given) == type_real_part(data));
}

static bool other_types(const struct facts *facts, struct finding *finding)
{
    const struct call *call = facts->call;
    const struct parameter *first = call_parameter(call, "xType dataTypeA");
    if (!first || !arguments_in_doubt(facts) || strstr(call_name(call), "Rot"))
        return false;
    FOR_EACH_PARAMETER (parameter, call->function)
        if (!option_argument_is_valid(call, parameter))
            return false;
    int data = (int)argument_integer(call, first);
    if (!data_type_is_supported(parameter_name(first), data)) {
        say(finding, "it does not support %s %s; the nearest that it does is %s",
            parameter_name(first), type_name(data).text,
            type_name(type_is_complex(data) ? CUDA_C_32F : CUDA_R_32F).text);
        return advise(finding, "convert the data first");
    }
    FOR_EACH_PARAMETER (parameter, call->function) {
        const char *name = parameter_name(parameter);
        int given = (int)argument_integer(call, parameter),
            expected = type_expected(call, name, data);
        bool eigenvalues = problem_is(&facts->problem, "geev") && equal(name, "dataTypeW");
        if (!is_enum(parameter->type, enum_cudaDataType_t) ||
            (eigenvalues ? fits_eigenvalues(given, data) : given == expected))
            continue;
        say(finding, "it does not support %s %s with %s %s; the nearest that it does is %s", name,
            type_name(given).text, parameter_name(first), type_name(data).text,
            type_name(eigenvalues ? data : expected).text);
        return advise(finding, "pass that as %s, with data of that type", name);
    }
    return false;
}

const struct rule type_argument_rules[] = {
    {"type.combination", ANY_CALL, ON_ARGUMENTS, other_types},
    {0},
};
