/* FILE.first keeps the first findings of a rotated log. cuwhy writes them there at once, because in
 * a shared log their process may be dead by the next rotation. The caller holds the sink's lock. */
#pragma once

#include "util/text.h"

bool first_file_append(const struct text *record);
