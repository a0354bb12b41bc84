#include "api/extent.h"

#include "api/enums.h"
#include "util/names.h"
#include "util/numbers.h"
#include "util/safe_read.h"

#include <stdlib.h>

static bool array_element(const struct call *call, const struct parameter *array, int index,
                          int64_t *value)
{
    const void *start = argument_pointer(call, array);
    if (array->type.kind == KIND_I64)
        return safe_read(value, bytes_past(start, (size_t)index * sizeof *value), sizeof *value);
    int32_t narrow = 0;
    bool read = safe_read(&narrow, bytes_past(start, (size_t)index * sizeof narrow), sizeof narrow);
    *value = narrow;
    return read;
}

bool scalar_argument(const struct call *call, int group, const char *name, int64_t *value)
{
    const struct parameter *parameter = call_parameter(call, name);
    if (parameter && !is_pointer(parameter->type)) {
        *value = argument_integer(call, parameter);
        return true;
    }
    if (!parameter)
        parameter = call_parameter(call, phrase("%s_array", name).text);
    return parameter && call_parameter(call, "group_count") &&
           array_element(call, parameter, group, value);
}

static bool term(const struct call *call, int group, const char *name, int64_t *value)
{
    int64_t m = 0, n = 0;
    if (*name >= '0' && *name <= '9') {
        *value = strtol(name, NULL, 10);
        return true;
    }
    /* The batched LU is of square matrices. */
    if (equal(name, "m") && !call_parameter(call, "m m_array"))
        name = "n";
    if (!listed("min,max,packed", name))
        return scalar_argument(call, group, name, value);
    bool packed = equal(name, "packed");
    if (!scalar_argument(call, group, "n", &n) ||
        !(packed || scalar_argument(call, group, "m", &m)))
        return false;
    *value = packed ? product(n, sum(n, 1)) / 2 : equal(name, "min") ? least(m, n) : most(m, n);
    return true;
}

static bool evaluate_sum(const struct call *call, int group, const char *text, int64_t *total)
{
    *total = 0;
    for (int sign = 1;; sign = *text++ == '-' ? -1 : 1) {
        int length = (int)strcspn(text, "+-:");
        int64_t value;
        if (!term(call, group, phrase("%.*s", length, text).text, &value))
            return false;
        *total = sum(*total, product(sign, value));
        text += length;
        if (!*text || *text == ':')
            return true;
    }
}

static bool evaluate_condition(const struct call *call, int group, const char *text, bool *holds,
                               struct text *because)
{
    struct phrase name = phrase("%.*s", (int)strcspn(text, "=?"), text);
    /* The legacy forms call `trans` `transa`. */
    if (equal(name.text, "trans") && !call_parameter(call, "trans"))
        name = phrase("transa");
    int64_t value;
    *holds = false;
    if (!scalar_argument(call, group, name.text, &value))
        return equal(name.text, "econ");
    const struct parameter *parameter = call_parameter(call, name.text);
    const char *letters = text + strcspn(text, "=?");
    int letter = (int)value & ~('a' - 'A');
    if (*letters == '=')
        *holds = memchr(letters + 1, letter, strcspn(letters + 1, "?"));
    else if (parameter && parameter->type.kind == KIND_CHAR)
        *holds = letter != 'N' && letter != 'L';
    else
        *holds = value != 0;
    text_format(because, "%s is ", name.text);
    if (parameter)
        argument_describe(call, parameter, because);
    else
        text_add(because, enum_text(enum_cublasOperation_t, value).text);
    return true;
}

bool extent_evaluate(const struct call *call, int group, const char *expression,
                     struct extent *extent)
{
    *extent = (struct extent){0};
    while (expression[strcspn(expression, "?:")] == '?') {
        struct text because = FIXED_TEXT(extent->because);
        bool holds, negated = *expression == '!';
        if (!evaluate_condition(call, group, expression + negated, &holds, &because))
            return false;
        expression = strchr(expression, holds != negated ? '?' : ':') + 1;
    }
    struct phrase formula = phrase("%.*s", (int)strcspn(expression, ":"), expression);
    if (listed("min,max", formula.text))
        formula = phrase("%s(m, n)", formula.text);
    copy_text(extent->formula, sizeof extent->formula, formula.text);
    return evaluate_sum(call, group, expression, &extent->value);
}
