/* Colour is added as text is written, so that what is kept and wrapped is always plain. */
#pragma once

#include "util/text.h"

/* Whether stderr is a terminal, and neither NO_COLOR nor TERM=dumb is set. */
bool stderr_takes_colour(void);

/* Adds `lines` to `painted`, with the labels of findings in colour. */
void add_colour(struct text *painted, const char *lines);
