/* Which library a call went to. */
#pragma once

#include "api/library.h"
#include "util/text.h"

struct release {
    const char *name, *path;
    int major, minor, patch; /* major is 0 where the library would not say */
    uint64_t folder;         /* a hash of where its file really is */
};

static inline int64_t release_number(const struct release *release)
{
    return RELEASE(release->major, release->minor, release->patch);
}

struct release release_of(enum library library, const void *function);

/* Of "12.4.5.8". The major is 0 where there are fewer than three numbers. */
struct release release_numbered(const char *numbers);
/* Of "libcublas.so.12.4.5.8". */
struct release release_in_name(const char *name);
/* The version and the folder of the file that `path` leads to. Both are 0 where there is none. */
struct release release_of_file(const char *path);

struct phrase release_version(const struct release *release);

/* How the library behind a call stands to the releases on which the limits were measured. */
enum release_age { OLDER_RELEASE, MEASURED_RELEASE, LATER_RELEASE };

enum release_age release_age(const struct call *call);
