/* The places where a newer cuBLAS may be installed. */
#pragma once

#include <stdbool.h>

/* Visits each libcublas.so.MAJOR, as a path or a soname for dlopen, until `visit` returns true.
 * `old_path` is the file of the copy that it is to replace. */
bool newer_search(int major, const char *old_path, bool (*visit)(const char *name, void *context),
                  void *context);
