#include "util/names.h"

#include <fnmatch.h>

bool matches_any(const char *globs, const char *text)
{
    while (*globs) {
        char glob[128];
        size_t length = strcspn(globs, " ");
        copy_text(glob, length < sizeof glob ? length + 1 : sizeof glob, globs);
        if (fnmatch(glob, text, 0) == 0)
            return true;
        globs += length + (globs[length] == ' ');
    }
    return false;
}

bool has_word(const char *list, char separator, const char *word)
{
    size_t length = strchr(word, separator) ? 0 : strlen(word);
    for (const char *at = list; length && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == separator) && (!at[length] || at[length] == separator))
            return true;
    return false;
}
