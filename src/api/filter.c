#include "api/filter.h"

#include "util/names.h"

struct term {
    bool excludes;
    struct phrase glob;
};

/* Leaves `list` NULL after the last. */
static struct term next_term(const char **list)
{
    const char *start = *list + strspn(*list, " ");
    bool excludes = *start == '!';
    size_t length = strcspn(start += excludes, ",");
    *list = start[length] ? start + length + 1 : NULL;
    return (struct term){excludes, phrase("%.*s", (int)length, start)};
}

bool filter_admits(const char *list, const struct function *function)
{
    bool any_includes = false, decided = false, admitted = false;
    while (list) {
        struct term term = next_term(&list);
        any_includes |= !term.excludes;
        if (function_matches(term.glob.text, function)) {
            decided = true;
            admitted = !term.excludes;
        }
    }
    return decided ? admitted : !any_includes;
}

bool filter_check(const char *list, struct text *problem)
{
    while (list) {
        struct term term = next_term(&list);
        unsigned index = 0;
        while (index < api_function_count &&
               !function_matches(term.glob.text, &api_functions[index]))
            index++;
        if (index == api_function_count) {
            text_format(problem, "'%s' matches no function that cuwhy wraps", term.glob.text);
            return false;
        }
    }
    return true;
}
