/* Which release a library is, found without running anything of the user's. */
#pragma once

#include "api/table.h"
#include "cli/doctor_search.h"
#include "util/text.h"

#define DRIVER_SONAME "libcuda.so.1"

/* "libcublas.so." */
struct phrase soname_prefix(enum library library);
const struct loaded *find_library_in(const struct loaded *list, enum library library);

/* Nothing that is one of these files, or that needs one, will be opened. */
void forbid_running(char **paths, int count);
bool may_run(const struct loaded *list);

bool in_same_folder(const struct loaded *a, const struct loaded *b);

/* "12.4.5", or "" where it cannot be told. */
struct phrase installed_version(enum library library, const struct loaded *loaded);
