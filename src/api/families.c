#include "api/families.h"

#include "util/names.h"
#include "util/text.h"

static const struct family families[] = {
#include "api/families.def"
};

/* cublasSgemmStridedBatched_64 becomes "sgemm". */
static struct phrase bare_name(const char *name)
{
    static const char *const prefixes[] = {"cublasXt", "cublas", "cusolverDn"};
    static const char *const suffixes[] = {"_bufferSize", "_64",     "_v2",     "Ex",
                                           "Batched",     "Strided", "Grouped", "3m"};
    struct phrase bare = {""};
    for (size_t i = 0; i < COUNT(prefixes) && !*bare.text; i++)
        if (starts_with(name, prefixes[i]))
            bare = phrase("%s", name + strlen(prefixes[i]));
    for (size_t i = 0; i < COUNT(suffixes); i++)
        if (ends_with(bare.text, suffixes[i]))
            bare.text[strlen(bare.text) - strlen(suffixes[i])] = '\0';
    for (char *at = bare.text; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    return bare;
}

const struct family *family_of(const struct function *function)
{
    /* Up to three letters name the types, as in Isamax and HSHgemv. The longest stem wins. */
    struct phrase bare = bare_name(function_name(function));
    size_t letters = strspn(bare.text, "sdczhxitbeky");
    for (size_t skip = 0; skip <= letters && skip <= 3; skip++)
        for (size_t i = 0; i < COUNT(families); i++)
            if (has_word(families[i].stems, ' ', bare.text + skip))
                return &families[i];
    return NULL;
}

bool family_is(const struct family *family, const char *stems)
{
    return family &&
           matches_any(stems, phrase("%.*s", (int)strcspn(family->stems, " "), family->stems).text);
}
