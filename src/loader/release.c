#include "loader/release.h"

#include "loader/objects.h"
#include "util/names.h"
#include "util/numbers.h"

#include <library_types.h>
#include <limits.h>
#include <stdlib.h>

const char *version_function(enum library library)
{
    static const char *const names[] = {"cublasGetProperty", "cublasLtGetProperty",
                                        "cusolverGetProperty", "cudaRuntimeGetVersion",
                                        "cuDriverGetVersion"};
    return names[library];
}

struct release release_numbered(const char *numbers)
{
    int parts[3];
    for (size_t i = 0; i < COUNT(parts); i++) {
        int64_t part = i && *numbers++ != '.' ? -1 : take_decimal(&numbers);
        if (part < 0 || part > INT_MAX)
            return (struct release){0};
        parts[i] = (int)part;
    }
    return (struct release){.major = parts[0], .minor = parts[1], .patch = parts[2]};
}

struct release release_in_name(const char *name)
{
    const char *suffix = strstr(name, ".so.");
    return release_numbered(suffix ? suffix + strlen(".so.") : "");
}

/* A toolkit's libcublas.so.12 is a link to libcublas.so.12.4.5.8. */
struct release release_of_file(const char *path)
{
    char real[PATH_MAX];
    if (!realpath(path, real))
        return (struct release){0};
    struct release release = release_in_name(file_name(real));
    real[file_name(real) - real] = '\0';
    release.folder = hash_text(0, real);
    return release;
}

struct release release_of(enum library library, const void *function)
{
    struct object object;
    struct release release = {.name = library_name(library), .path = ""};
    if (!object_of_code(function, &object))
        return release;
    release.path = object_path(&object);
    struct release file = release_of_file(release.path);
    release.folder = file.folder;
    void *ask = sibling_symbol(function, version_function(library));
    /* Asked for its version, cuBLAS passes on cuBLASLt's. A toolkit's file name has its own. */
    if (library == LIBRARY_CUBLAS && file.major) {
        release.major = file.major;
        release.minor = file.minor;
        release.patch = file.patch;
    } else if (ask && library >= LIBRARY_CUDART) {
        int version = 0;
        ((int (*)(int *))ask)(&version);
        release.major = version / 1000;
        release.minor = version % 1000 / 10;
    } else if (ask) {
        int (*property)(libraryPropertyType, int *) = ask;
        property(MAJOR_VERSION, &release.major);
        property(MINOR_VERSION, &release.minor);
        property(PATCH_LEVEL, &release.patch);
    }
    return release;
}

struct phrase release_version(const struct release *release)
{
    if (!release->major)
        return phrase("unknown");
    return phrase("%d.%d.%d", release->major, release->minor, release->patch);
}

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
    return suffix ? inside_lt(suffix) : NULL;
}

struct release release_of_partner(const struct release *cublas)
{
    return release_of(LIBRARY_CUBLASLT, inside_lt(phrase(".so.%d", cublas->major).text));
}
