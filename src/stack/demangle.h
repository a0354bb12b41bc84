#pragma once

#include "util/text.h"

bool is_mangled(const char *symbol);

/* Adds the C++ or Rust name, or `symbol` as it is where it is not one. */
void demangle(const char *symbol, struct text *text);

/* Shortens a C++ name for a message: no return type, parameters or long template arguments. */
void short_name(const char *demangled, struct text *text);
