#include "api/injection.h"

#include "api/enums.h"
#include "util/names.h"

#include <errno.h>
#include <stdlib.h>

static bool refuse(struct text *problem, const char *format, ...) PRINTF(2, 3);

static bool refuse(struct text *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(problem, format, arguments);
    va_end(arguments);
    return false;
}

/* Rejects text that does not fit, since truncation would change its meaning. */
static bool keep(char *to, size_t size, const char *from, size_t length, const char *what,
                 struct text *problem)
{
    if (length >= size)
        return refuse(problem, "%s is at most %zu characters", what, size - 1);
    copy_text(to, length + 1, from);
    return true;
}

static bool parse_number(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, starts_with(text, "0x") ? 16 : 10);
    return end != text && !*end && errno == 0;
}

static bool status_for(const struct injection *injection, const struct function *function,
                       int64_t *status)
{
    return (parse_number(injection->status, status) ||
            enum_value(library_of(function)->statuses, injection->status, status)) &&
           *status > 0 && *status <= INT32_MAX;
}

/* The value that a condition compares with, if it makes sense for this parameter. */
static bool value_for(const struct condition *condition, struct type type, int64_t *value)
{
    bool real = !is_pointer(type) && type.kind >= KIND_F16 && type.kind <= KIND_C64;
    if (real || (type.kind == KIND_DIM3) != (condition->axis >= 0))
        return false;
    if (parse_number(condition->value, value))
        return true;
    if (type.kind == KIND_ENUM)
        return enum_value(type.enumeration, condition->value, value);
    *value = is_pointer(type) ? 0 : (unsigned char)condition->value[0];
    return is_pointer(type) ? equal(condition->value, "NULL")
                            : type.kind == KIND_CHAR && !condition->value[1];
}

static bool parse_condition(const char *text, struct condition *condition, struct text *problem)
{
    size_t name = strcspn(text, "=!<>"), sign = strspn(text + name, "=!<>");
    struct phrase comparison = phrase("%.*s", (int)sign, text + name);
    if (!name || !text[name + sign] || !listed("==,!=,<,<=,>,>=", comparison.text))
        return refuse(problem, "'if=%s' is not ARG OP VALUE, with OP one of == != < <= > >=", text);
    bool differs = equal(comparison.text, "!=");
    condition->less = differs || strchr(comparison.text, '<');
    condition->greater = differs || strchr(comparison.text, '>');
    condition->same = !differs && strchr(comparison.text, '=');
    condition->axis = -1;
    if (name > 2 && text[name - 2] == '.' && strchr("xyz", text[name - 1]))
        condition->axis = text[name - 1] - 'x';
    const char *value = text + name + sign;
    return keep(condition->argument, sizeof condition->argument, text,
                name - (condition->axis < 0 ? 0 : 2), "an argument's name", problem) &&
           keep(condition->value, sizeof condition->value, value, strlen(value), "a value",
                problem);
}

static bool parse_clause(char *clause, struct injection *injection, struct text *problem)
{
    if (starts_with(clause, "status=")) {
        const char *status = clause + strlen("status=");
        return keep(injection->status, sizeof injection->status, status, strlen(status), "a status",
                    problem);
    }
    if (starts_with(clause, "if=")) {
        if (injection->condition_count == COUNT(injection->conditions))
            return refuse(problem, "at most %zu conditions", COUNT(injection->conditions));
        return parse_condition(clause + strlen("if="),
                               &injection->conditions[injection->condition_count++], problem);
    }
    if (!starts_with(clause, "when="))
        return refuse(problem, "'%s' is none of status=, if= and when=", clause);
    if ((injection->and_later = ends_with(clause, "+")))
        clause[strlen(clause) - 1] = '\0';
    int64_t when;
    if (!parse_number(clause + strlen("when="), &when) || when < 1)
        return refuse(problem, "when= takes N or N+, counting matching calls from 1");
    injection->when = (uint64_t)when;
    return true;
}

/* How well a function matches: 0 for not at all, plus one for each part of the spec that fits. */
static unsigned steps_passed(const struct injection *injection, const struct function *function)
{
    int64_t value;
    if (!function_matches(injection->glob, function))
        return 0;
    enum role role = function->role;
    if (role == ROLE_PROC_ADDRESS || role == ROLE_READS_STATUS || role == ROLE_NO_STATUS)
        return 0;
    if (!status_for(injection, function, &value))
        return 1;
    unsigned steps = 2;
    for (unsigned i = 0; i < injection->condition_count; i++, steps++) {
        const struct condition *condition = &injection->conditions[i];
        const struct parameter *parameter = function_parameter(function, condition->argument);
        if (!parameter || !value_for(condition, parameter->type, &value))
            break;
    }
    return steps;
}

static bool choose_functions(struct injection *injection, struct text *problem)
{
    unsigned all = 2 + injection->condition_count, best = 0;
    for (unsigned i = 0; i < FUNCTION_COUNT; i++) {
        unsigned steps = steps_passed(injection, &api_functions[i]);
        injection->applies_to[i / 8] |= (steps == all) << i % 8;
        best = steps > best ? steps : best;
    }
    if (best == 0)
        return refuse(problem, "'%s' matches no function that cuwhy can fail", injection->glob);
    if (best == 1)
        return refuse(problem, "status= takes a number above 0, or the name of a failure");
    if (best < all)
        return refuse(problem,
                      "no function that matches '%s' has an argument '%s' that can be "
                      "compared with '%s'",
                      injection->glob, injection->conditions[best - 2].argument,
                      injection->conditions[best - 2].value);
    return true;
}

static bool parse_spec(const char *spec, size_t length, struct injection *injection,
                       struct text *problem)
{
    if (!keep(injection->spec, sizeof injection->spec, spec, length, "a spec", problem))
        return false;
    char clauses[sizeof injection->spec] = "", *rest = clauses;
    for (size_t from = 0, to = 0; from < length; from++)
        if (spec[from] != ' ')
            clauses[to++] = spec[from];
    const char *glob = strsep(&rest, ":");
    if (!keep(injection->glob, sizeof injection->glob, glob, strlen(glob), "a glob", problem))
        return false;
    while (rest)
        if (!parse_clause(strsep(&rest, ":"), injection, problem))
            return false;
    if (!*injection->status)
        return refuse(problem, "expected GLOB:status=N[:if=ARG OP VALUE][:when=N]");
    return choose_functions(injection, problem);
}

bool injections_parse(const char *specs, struct injections *injections, struct text *problem)
{
    for (unsigned count = 0; count < INJECTION_LIMIT; count++) {
        size_t length = strcspn(specs, ";");
        memset(&injections->list[count], 0, sizeof injections->list[count]);
        if (!parse_spec(specs, length, &injections->list[count], problem))
            return false;
        if (!specs[length]) {
            injections->count = count + 1;
            return true;
        }
        specs += length + 1;
    }
    return refuse(problem, "at most %d specs", INJECTION_LIMIT);
}

static bool holds(const struct condition *condition, const struct call *call)
{
    const struct parameter *parameter = function_parameter(call->function, condition->argument);
    int64_t actual = argument_integer(call, parameter), wanted = 0;
    value_for(condition, parameter->type, &wanted);
    if (condition->axis >= 0) {
        uint32_t xyz[3];
        argument_dim3(call, parameter, xyz);
        actual = xyz[condition->axis];
    }
    if (actual == wanted)
        return condition->same;
    bool unsigned_64 = parameter->type.kind == KIND_U64;
    bool less = unsigned_64 ? (uint64_t)actual < (uint64_t)wanted : actual < wanted;
    return less ? condition->less : condition->greater;
}

static bool fires(struct injection *injection, const struct call *call)
{
    size_t index = (size_t)(call->function - api_functions);
    if (!(injection->applies_to[index / 8] >> index % 8 & 1))
        return false;
    for (unsigned i = 0; i < injection->condition_count; i++)
        if (!holds(&injection->conditions[i], call))
            return false;
    uint64_t ordinal = ++injection->matches;
    return !injection->when || ordinal == injection->when ||
           (injection->and_later && ordinal > injection->when);
}

const struct injection *injections_fire(struct injections *injections, const struct call *call,
                                        int *status)
{
    /* Every spec sees every call, so that each one's when= counts the same calls. */
    const struct injection *first = NULL;
    for (unsigned i = 0; i < injections->count; i++)
        if (fires(&injections->list[i], call) && !first)
            first = &injections->list[i];
    int64_t value = 0;
    if (first && status_for(first, call->function, &value))
        *status = (int)value;
    return first;
}
