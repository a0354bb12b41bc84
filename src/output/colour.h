/* cuwhy adds colour only when it writes text, so stored and wrapped text has no escape codes. */
#pragma once

#include "util/text.h"

/* Whether stderr is a terminal, and neither NO_COLOR nor TERM=dumb is set. */
bool stderr_takes_colour(void);

void add_colour(struct text *painted, const char *lines);
