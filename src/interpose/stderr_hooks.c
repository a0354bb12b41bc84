/* Hooks of the functions that redirect stderr. Without them, cuwhy could not tell a redirection
 * from an unrelated file that happens to get descriptor 2. */
#include "interpose/stderr_hooks.h"

#include "loader/libc.h"
#include "loader/resolve.h"
#include "output/stderr_file.h"
#include "util/macros.h"
#include "util/names.h"

#include <stdio.h>
#include <unistd.h>

static int noted(int descriptor)
{
    if (descriptor == STDERR_FILENO)
        stderr_note_redirected();
    return descriptor;
}

static FILE *noted_stream(FILE *stream)
{
    if (stream && stream == stderr)
        stderr_note_redirected();
    return stream;
}

EXPORT int dup(int from)
{
    return noted(NEXT(dup)(from));
}

EXPORT int dup2(int from, int to)
{
    return noted(NEXT(dup2)(from, to));
}

EXPORT int dup3(int from, int to, int flags)
{
    return noted(NEXT(dup3)(from, to, flags));
}

EXPORT FILE *freopen(const char *path, const char *mode, FILE *stream)
{
    return noted_stream(NEXT(freopen)(path, mode, stream));
}

EXPORT FILE *freopen64(const char *path, const char *mode, FILE *stream)
{
    return noted_stream(NEXT(freopen64)(path, mode, stream));
}

void *redirection_hook(void *handle, const char *name, const void *caller)
{
    static const char *const hooked[] = {"dup", "dup2", "dup3", "freopen", "freopen64"};
    _Atomic(void *) uncached = NULL;
    for (size_t i = 0; i < COUNT(hooked); i++)
        if (equal(name, hooked[i]) &&
            resolve_lookup(handle, name, NULL, caller) == next_definition(&uncached, name))
            return own_export(name, NULL);
    return NULL;
}
