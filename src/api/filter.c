#include "api/filter.h"

#include "util/names.h"

struct term {
    bool excludes;
    struct phrase glob;
};

static struct term next_term(const char **list)
{
    *list += strspn(*list, " ");
    bool excludes = **list == '!';
    *list += excludes;
    return (struct term){excludes, next_item(list)};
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
        while (index < FUNCTION_COUNT && !function_matches(term.glob.text, &api_functions[index]))
            index++;
        if (index == FUNCTION_COUNT) {
            text_format(problem, "'%s' matches no function that cuwhy wraps", term.glob.text);
            return false;
        }
    }
    return true;
}
