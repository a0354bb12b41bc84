#include "util/fix.h"

#include "util/names.h"
#include "util/options.h"

const char *rewrite_name(enum rewrite_id id)
{
    static const char *const names[] = {"upcast",    "tile", "64bit",    "pad",
                                        "transpose", "smem", "workspace"};
    return names[id];
}

static unsigned set_named(const char *name)
{
    for (int id = 0; id < REWRITE_COUNT; id++)
        if (equal(name, rewrite_name(id)))
            return 1u << id;
    return equal(name, "default") ? DEFAULT_REWRITES : 0;
}

bool rewrites_parse(const char *list, unsigned *set, struct text *problem)
{
    *set = switch_is_on(list) ? DEFAULT_REWRITES : 0;
    if (is_switch(list))
        return true;
    for (size_t length;; list += length + 1) {
        length = strcspn(list, ",");
        unsigned named = set_named(phrase("%.*s", (int)length, list).text);
        *set |= named;
        if (!named) {
            text_format(problem, "'%.*s' is none of ", (int)length, list);
            for (int id = 0; id < REWRITE_COUNT; id++)
                text_format(problem, "%s,", rewrite_name(id));
            text_add(problem, "default");
            return false;
        }
        if (!list[length])
            return true;
    }
}
