/* Which definition a caller would have reached if cuwhy were not there. */
#pragma once

#include "loader/objects.h"

/* For a reference that the loader bound to our export. NULL where no object defines it. */
void *resolve_reference(const char *name, const char *version, const void *caller);

/* For dlsym, or dlvsym where `version` is set. NULL where only the real call can tell. */
void *resolve_lookup(void *handle, const char *name, const char *version, const void *caller);

bool lookup_would_find_us(void *handle, const char *name, const char *version, const void *caller);

/* The one definition in the process, where it is in `caller`, or in a library that `caller` needs
 * and so keeps loaded. Otherwise NULL. Does not ask the loader. */
void *resolve_if_kept_loaded(const struct object *caller, const char *name);

void *own_export(const char *name, const char *version);
