/* FILE.first, beside a log that is rotated. Records are written there at once, and not when a
 * rotation threatens them: in a shared log, their process may be dead by then. The caller holds the
 * sink's lock. */
#pragma once

#include "util/text.h"

/* False where the record was not written. */
bool first_file_append(const struct text *record);
