#include "libs/blas/newer_search.h"

#include "loader/objects.h"
#include "util/names.h"
#include "util/text.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>

struct search {
    struct phrase soname;
    bool (*visit)(const char *name, void *context);
    void *context;
};

/* `folder` is taken as it is, and `pattern` is a glob below it. Later versions sort last. */
static bool search_below(const struct search *search, const char *folder, size_t length,
                         const char *pattern)
{
    TEXT(whole, PATH_MAX);
    glob_t found;
    bool done = false;
    for (size_t i = 0; i < length; i++)
        text_format(&whole, "%s%c", strchr("*?[{\\", folder[i]) ? "\\" : "", folder[i]);
    text_format(&whole, "/%s/%s", pattern, search->soname.text);
    if (length && glob(whole.data, GLOB_BRACE, NULL, &found) == 0) {
        for (size_t i = found.gl_pathc; i && !done; i--)
            done = search->visit(found.gl_pathv[i - 1], search->context);
        globfree(&found);
    }
    text_free(&whole);
    return done;
}

static bool search_variable(const struct search *search, const char *name, const char *pattern)
{
    for (const char *rest = secure_getenv(name); rest && *rest;) {
        size_t length = strcspn(rest, ":");
        if (search_below(search, rest, length, pattern))
            return true;
        rest += length + (rest[length] != '\0');
    }
    return false;
}

/* CUDA 13's wheels share nvidia/cu13, and earlier ones each have a folder. */
#define IN_PACKAGES "nvidia/{cublas,cu[0-9]*}/lib"
#define IN_PREFIX "lib/python3*/{site,dist}-packages/" IN_PACKAGES
#define IN_TOOLKIT "{lib,lib64}"

/* Searches the folder of packages that the old copy was installed into, if it is in one. */
static bool search_beside(const struct search *search, const char *old_path)
{
    const char *marker = "-packages/", *end = NULL;
    for (const char *at = old_path; (at = strstr(at, marker)); at++)
        end = at + strlen(marker) - 1;
    return end && search_below(search, old_path, (size_t)(end - old_path), IN_PACKAGES);
}

/* PREFIX/bin/python, by the name that it was started under: in a venv that is a symbolic link. */
static bool search_interpreter(const struct search *search)
{
    const char *program = (const char *)getauxval(AT_EXECFN);
    const char *bin = program ? strstr(program, "/bin/python") : NULL;
    return bin && search_below(search, program, (size_t)(bin - program), IN_PREFIX);
}

static bool search_wheels(const struct search *search, const char *old_path)
{
    return search_beside(search, old_path) || search_variable(search, "PYTHONPATH", IN_PACKAGES) ||
           search_interpreter(search) || search_variable(search, "VIRTUAL_ENV", IN_PREFIX) ||
           search_variable(search, "CONDA_PREFIX", IN_PREFIX) ||
           search_variable(search, "HOME", ".local/" IN_PREFIX);
}

static bool search_toolkits(const struct search *search)
{
    return search_variable(search, "CUDA_HOME", IN_TOOLKIT) ||
           search_variable(search, "CUDA_PATH", IN_TOOLKIT) ||
           search_variable(search, "CONDA_PREFIX", IN_TOOLKIT) ||
           search_below(search, "/usr/local", strlen("/usr/local"), "cuda*/" IN_TOOLKIT);
}

/* The loader gives a library that is loaded to whoever later asks for its soname. So the wheels
 * come before the loader's path: they are what a later `import torch` would have loaded. */
bool newer_search(int major, const char *old_path, bool (*visit)(const char *name, void *context),
                  void *context)
{
    struct search search = {phrase("libcublas.so.%d", major), visit, context};
    struct object loaded;
    if (object_with_soname(search.soname.text, &loaded))
        return visit(search.soname.text, context);
    return search_wheels(&search, old_path) || visit(search.soname.text, context) ||
           search_toolkits(&search);
}
