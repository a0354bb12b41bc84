#include "api/fix.h"

#include "util/names.h"
#include "util/options.h"

static void add_name(struct phrase *list, const char *name)
{
    if (!listed(list->text, name))
        *list = phrase("%s%s%s", list->text, *list->text ? "," : "", name);
}

/* Adds those that have none of these flags. */
static void add_all(struct phrase *list, unsigned without)
{
    for (enum library library = 0; library < LIBRARY_COUNT; library++)
        FOR_EACH_REWRITE (rewrite, libraries[library])
            if (!((*rewrite)->flags & without))
                add_name(list, (*rewrite)->name);
}

struct phrase rewrite_names(void)
{
    /* Only the order in which these are shown. A new name follows them, and needs no edit here. */
    struct phrase names = {"upcast,tile,64bit,pad,transpose,smem,workspace"};
    add_all(&names, 0);
    return names;
}

bool rewrites_parse(const char *value, struct phrase *allowed, struct text *problem)
{
    struct phrase known = rewrite_names(), wanted = {""};
    if (switch_is_on(value))
        add_all(&wanted, REWRITE_OPT_IN);
    for (const char *rest = is_switch(value) ? NULL : value; rest;) {
        const char *start = rest;
        struct phrase name = next_item(&rest);
        if (equal(name.text, "default")) {
            add_all(&wanted, REWRITE_OPT_IN);
        } else if (listed(known.text, name.text)) {
            add_name(&wanted, name.text);
        } else {
            text_format(problem, "'%.*s' is none of %s,default", (int)strcspn(start, ","), start,
                        known.text);
            return false;
        }
    }
    *allowed = wanted;
    return true;
}
