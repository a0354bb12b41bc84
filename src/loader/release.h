/* Which library a call went to. */
#pragma once

#include "api/table.h"
#include "util/text.h"

struct release {
    const char *name, *path;
    int major, minor, patch; /* major is 0 where the library would not say */
    uint64_t folder;         /* a hash of where its file really is */
};

/* Releases as numbers that can be compared. */
#define RELEASE(major, minor, patch) ((major)*10000 + (minor)*100 + (patch))

static inline int release_number(const struct release *release)
{
    return RELEASE(release->major, release->minor, release->patch);
}

struct release release_of(enum library library, const void *function);
/* The exported function that release_of asks. */
const char *version_function(enum library library);

/* Of "12.4.5.8". The major is 0 where there are fewer than three numbers. */
struct release release_numbered(const char *numbers);
/* Of "libcublas.so.12.4.5.8". */
struct release release_in_name(const char *name);
/* The version and the folder of the file that `path` leads to. Both are 0 where there is none. */
struct release release_of_file(const char *path);

/* An address inside the cuBLASLt of this cuBLAS function's major version. NULL where none is
 * loaded. */
const void *partner_of(const void *cublas_function);

/* The cuBLASLt that a cuBLAS needs. Its major is 0 where none is loaded. */
struct release release_of_partner(const struct release *cublas);
struct phrase release_version(const struct release *release);
