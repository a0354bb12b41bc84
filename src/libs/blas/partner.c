#include "libs/blas/partner.h"

#include "diagnose/rule.h"
#include "libs/blas/blas.h"
#include "loader/static_copy.h"

/* `suffix` is that of its soname, as ".so.13". */
static const void *inside_lt(const char *suffix)
{
    struct object lt;
    return object_with_soname(phrase("libcublasLt%s", suffix).text, &lt) ? lt.elf.dynamic : NULL;
}

const void *partner_of(const void *cublas_function)
{
    struct object blas;
    const char *suffix =
        object_of_code(cublas_function, &blas) ? strstr(elf_soname(blas.elf), ".so.") : NULL;
    return suffix && !is_in_static_copy(cublas_function) ? inside_lt(suffix) : NULL;
}

struct release release_of_partner(const struct release *cublas)
{
    return release_of(LIBRARY_CUBLASLT, inside_lt(phrase(".so.%d", cublas->major).text));
}

static bool mismatch(const struct facts *facts, struct finding *finding)
{
    const struct release *blas = &facts->release, *lt = &facts->partner;
    bool differ = release_number(blas) != release_number(lt);
    if (!lt->major || (!differ && blas->folder == lt->folder))
        return false;
    say(finding,
        "no rule finds fault with its arguments, but cuBLAS and cuBLASLt, which ship as a pair, ");
    if (differ)
        say(finding, "are of different releases: %s (%s) and %s (%s)", release_version(blas).text,
            blas->path, release_version(lt).text, lt->path);
    else
        say(finding, "were loaded from different folders: %s and %s", blas->path, lt->path);
    return advise(finding, "take both from one place; a toolkit in LD_LIBRARY_PATH often shadows "
                           "half of a pip install");
}

const struct rule partner_rules[] = {
    {"library.mismatch", ANY_CALL, ON_LIMITS, mismatch},
    {0},
};
