#include "api/table.h"

#include "util/names.h"
#include "util/text.h"

#include <string.h>

const struct function *function_find(const char *name)
{
    unsigned low = 0, high = FUNCTION_COUNT;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        int order = compare_names(name, function_name(&api_functions[middle]));
        if (order == 0)
            return &api_functions[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

const struct parameter *function_parameter(const struct function *function, const char *names)
{
    while (*names) {
        size_t length = strcspn(names, " ");
        FOR_EACH_PARAMETER (parameter, function) {
            const char *name = parameter_name(parameter);
            if (*name == *names && strncmp(name, names, length) == 0 && !name[length])
                return parameter;
        }
        names += length + (names[length] == ' ');
    }
    return NULL;
}

bool function_matches(const char *glob, const struct function *function)
{
    /* No option acts on a hidden function. Existing command lines may name these few. */
    if (function->flags & FLAG_HIDDEN && function->role != ROLE_PROC_ADDRESS &&
        !may_end_context(function))
        return false;
    struct phrase name = phrase("%s", function_name(function));
    if (matches_any(glob, name.text))
        return true;
    if (ends_with(name.text, "_ptsz") || ends_with(name.text, "_ptds"))
        name.text[strlen(name.text) - strlen("_ptsz")] = '\0';
    char *version = strstr(name.text, "_v2");
    if (version)
        memmove(version, version + strlen("_v2"), strlen(version + strlen("_v2")) + 1);
    return matches_any(glob, name.text);
}
