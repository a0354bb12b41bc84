/* Arguments that no routine of the family accepts. */
#include "api/enum_arguments.h"
#include "diagnose/rule.h"

/* A value below this is taken for a large positive size that overflowed, not for a mistake. */
enum { WRAPPED_BELOW = -(1 << 24) };

static bool say_wrapped(const struct facts *facts, struct finding *finding, const char *name,
                        int64_t value)
{
    say(finding,
        "%s is %" PRId64 ", which is what %" PRIu32 " becomes when it overflows a 32-bit "
        "int (at most 2147483647)",
        name, value, (uint32_t)value);
    if (function_find(phrase("%s_64", call_name(facts->call)).text))
        return advise(finding, "keep sizes in 64 bits and call %s_64%s, or split the problem",
                      call_name(facts->call),
                      facts->release.major == 11 ? ", which needs cuBLAS 12 or later" : "");
    return advise(finding, "keep sizes in 64 bits, and split the problem, or use the routine's "
                           "64-bit form if it has one");
}

static bool wrapped_size(const struct facts *facts, struct finding *finding)
{
    const struct problem *problem = &facts->problem;
    if (!arguments_in_doubt(facts))
        return false;
    for (const struct size *size = problem->sizes; size < problem->sizes + problem->size_count;
         size++)
        if (size->narrow && size->value < WRAPPED_BELOW)
            return say_wrapped(facts, finding, size->name, size->value);
    FOR_EACH_OPERAND (operand, problem)
        if (!operand->vector && operand->step_narrow && operand->step < WRAPPED_BELOW)
            return say_wrapped(facts, finding, operand->step_name, operand->step);
    return false;
}

static bool negative_size(const struct facts *facts, struct finding *finding)
{
    const struct problem *problem = &facts->problem;
    for (unsigned i = 0; i < problem->size_count && arguments_in_doubt(facts); i++) {
        const struct size *size = &problem->sizes[i];
        if (size->value >= 0)
            continue;
        say(finding, "%s is %" PRId64 ", and a size cannot be negative", size->name, size->value);
        return advise(finding, "check how %s is computed", size->name);
    }
    return false;
}

/* cuBLASLt accepts some short leading dimensions, and cuSOLVER's queries, but for geev's, any. */
static bool checks_layout(const struct facts *facts)
{
    if (problem_is(&facts->problem, "matmul"))
        return status_class_of(facts->call) == STATUS_INVALID;
    if (facts->call->role == ROLE_WORKSPACE_QUERY && !problem_is(&facts->problem, "geev"))
        return false;
    return arguments_in_doubt(facts);
}

/* cuBLASLt then uses one line of C for all. */
static bool is_broadcast(const struct problem *problem, const struct operand *operand)
{
    return problem_is(problem, "matmul") && equal(operand->name, "C") && !operand->step;
}

static bool leading_dimension(const struct facts *facts, struct finding *finding)
{
    FOR_EACH_OPERAND (operand, &facts->problem) {
        const struct extent *line = operand->row_major ? &operand->columns : &operand->rows;
        const char *name = operand->step_name;
        if (!checks_layout(facts) || operand->vector || !*name ||
            operand->step >= most(1, line->value) || is_broadcast(&facts->problem, operand))
            continue;
        say(finding, "%s is %" PRId64 ", and must be at least ", name, operand->step);
        if (line->value <= 1) {
            say(finding, "1, even where %s is empty or unused", operand->name);
            return advise(finding, "pass max(1, rows) as %s", name);
        }
        say(finding, "%" PRId64 ", the %s of %s as it is stored (%s%s%s)", line->value,
            operand->row_major ? "columns" : "rows", operand->name, line->formula,
            *line->because ? ", since " : "", line->because);
        bool transposed = operand->step == operand->columns.value && !operand->row_major;
        return advise(finding, "pass the distance between %s's %s, in elements%s", operand->name,
                      operand->row_major ? "rows" : "columns",
                      transposed ? "; this is its column count, as for a row-major matrix, and "
                                   "the library is column-major"
                                 : "");
    }
    return false;
}

/* The manual forbids an increment of 0 for gemv too, but cuBLAS 13.1 does not check. */
static bool takes_zero_increment(const struct facts *facts)
{
    bool measured = facts->release.major == 13 && facts->release.minor <= 1;
    return problem_is(&facts->problem, "asum axpy copy dgmm") ||
           (measured && problem_is(&facts->problem, "gemv"));
}

static bool zero_increment(const struct facts *facts, struct finding *finding)
{
    FOR_EACH_OPERAND (operand, &facts->problem) {
        if (!refused(facts) || !operand->vector || !*operand->step_name || operand->step ||
            takes_zero_increment(facts))
            continue;
        say(finding, "%s is 0, and this routine needs a step between the elements of %s",
            operand->step_name, operand->name);
        return advise(finding, "pass 1 for a dense vector");
    }
    return false;
}

static struct library_version loaded_version(const struct facts *facts)
{
    return (struct library_version){facts->call->function->library,
                                    release_number(&facts->release)};
}

static void list_valid(const struct facts *facts, uint8_t enumeration, struct text *names)
{
    enum { NAMES_SHOWN = 4 };
    unsigned shown = 0;
    for (const struct constant *each = api_constants; each->name && shown <= NAMES_SHOWN; each++) {
        if (each->enumeration != enumeration ||
            enum_is_invalid(enumeration, each->value, loaded_version(facts)))
            continue;
        text_format(names, "%s%s", shown ? ", " : "",
                    shown == NAMES_SHOWN ? "..." : api_names + each->name);
        shown++;
    }
}

static bool say_bad_enum(const struct facts *facts, struct finding *finding, const char *name,
                         uint8_t enumeration, int64_t value)
{
    char storage[320];
    struct text names = FIXED_TEXT(storage);
    list_valid(facts, enumeration, &names);
    say(finding, "%s is %s, which ", name, enum_text(enumeration, value).text);
    if (enum_grows(enumeration)) {
        /* A library may accept a value before its headers define it, so cite only the headers. */
        say(finding, "the headers of %s %s do not define", facts->release.name,
            release_version(&facts->release).text);
        if (enum_is_valid(enumeration, value))
            return advise(finding, "use a release of %s that has it, or pass one of %s",
                          facts->release.name, storage);
        return advise(finding, "pass one of %s", storage);
    }
    say(finding, "is not a value that this parameter takes");
    bool letter = value >= 'A' && value <= 'z' && strchr("NTCULRVntculrv", (int)value);
    return advise(
        finding, "pass one of %s%s", storage,
        letter
            ? phrase("; %d is the letter '%c', as in Fortran's BLAS", (int)value, (int)value).text
            : "");
}

static bool bad_option_argument(const struct facts *facts, const struct parameter *parameter,
                                struct finding *finding)
{
    const struct call *call = facts->call;
    const char *name = parameter_name(parameter), *letters = valid_letters(parameter);
    int64_t value = argument_integer(call, parameter);
    if (!option_argument_is_invalid(call, parameter, loaded_version(facts)))
        return false;
    if (!letters)
        return say_bad_enum(facts, finding, name, parameter->type.enumeration, value);
    char given[16];
    struct text text = FIXED_TEXT(given);
    argument_describe(call, parameter, &text);
    say(finding, "%s is %s, and must be one of the letters %s", name, given, letters);
    if (value >= 'a' && value <= 'z' && strchr(letters, (int)value - 'a' + 'A'))
        return advise(finding, "pass it in upper case");
    return advise(finding, "pass one of those characters, not an enum or a string");
}

static bool invalid_enum(const struct facts *facts, struct finding *finding)
{
    const struct problem *problem = &facts->problem;
    if (!arguments_in_doubt(facts) || is_cuda_api(facts->call->function))
        return false;
    FOR_EACH_PARAMETER (parameter, facts->call->function)
        if (bad_option_argument(facts, parameter, finding))
            return true;
    /* Those of a grouped call, or of a cuBLASLt descriptor. */
    if (!enum_is_valid(enum_cublasOperation_t, problem->transa))
        return say_bad_enum(facts, finding, "transa", enum_cublasOperation_t, problem->transa);
    return !enum_is_valid(enum_cublasOperation_t, problem->transb) &&
           say_bad_enum(facts, finding, "transb", enum_cublasOperation_t, problem->transb);
}

const struct rule argument_rules[] = {
    {"argument.invalid-enum", ANY_CALL, ON_ARGUMENTS, invalid_enum},
    {"argument.wrapped-size", ANY_CALL, ON_ARGUMENTS, wrapped_size},
    {"argument.negative-size", ANY_CALL, ON_ARGUMENTS, negative_size},
    {"argument.leading-dimension", ANY_CALL, ON_ARGUMENTS, leading_dimension},
    {"argument.zero-increment", ANY_CALL, ON_ARGUMENTS, zero_increment},
    {0},
};
