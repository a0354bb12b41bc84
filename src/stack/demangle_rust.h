/* Rust's two manglings: the legacy one, which looks like C++'s and ends in a hash, and v0. */
#pragma once

#include "util/text.h"

/* Adds the function's path, without the hash, and for v0 without generic arguments. False where
 * `symbol` is not Rust's, and then it may have added a part. */
bool demangle_rust(const char *symbol, struct text *text);
