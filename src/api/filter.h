/* --trace-only: globs of function names, with commas. One after a ! leaves out what it matches, and
 * the last that matches decides. With nothing but those, the rest is in. */
#pragma once

#include "api/table.h"
#include "util/text.h"

bool filter_admits(const char *list, const struct function *function);

/* False, with the reason in `problem`, where a glob matches no function. */
bool filter_check(const char *list, struct text *problem);
