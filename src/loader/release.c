#include "loader/release.h"

#include "loader/static_copy.h"
#include "util/names.h"
#include "util/numbers.h"

#include <library_types.h>
#include <limits.h>
#include <stdlib.h>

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
    struct release release = {.name = libraries[library]->name, .path = ""};
    if (!object_of_code(function, &object))
        return release;
    release.path = object_path(&object);
    struct release file = release_of_file(release.path);
    release.folder = file.folder;
    void *ask = sibling_symbol(function, libraries[library]->version_function);
    if (libraries[library]->version_in_file_name && file.major && !is_in_static_copy(function)) {
        release.major = file.major;
        release.minor = file.minor;
        release.patch = file.patch;
    } else if (ask && (library == LIBRARY_CUDA || library == LIBRARY_CUDART)) {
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

/* One that does not give its version counts as later. */
enum release_age release_age(const struct call *call)
{
    static _Atomic(void *) measured;
    if (measured == call->real)
        return MEASURED_RELEASE;

    const struct library_descriptor *library = library_of(call->function);
    struct release release = release_of(call->function->library, call->real);
    if (!release.major || release_number(&release) > library->last_measured)
        return LATER_RELEASE;
    if (release_number(&release) < library->first_measured)
        return OLDER_RELEASE;
    measured = call->real;
    return MEASURED_RELEASE;
}
