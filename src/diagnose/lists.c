/* Lists of rule ids, as --mute takes them. */
#include "diagnose/rule.h"

bool rule_in_list(const char *id, const char *list)
{
    while (list && *list)
        if (matches_any(next_item(&list).text, id))
            return true;
    return false;
}

bool rules_check_list(const char *list, struct text *problem)
{
    while (list && *list) {
        struct phrase glob = next_item(&list);
        if (!rule_exists(glob.text)) {
            text_format(problem, "'%s' is no rule's id; cuwhy explain lists them", glob.text);
            return false;
        }
    }
    return true;
}
