/* Text for the terminal: every line starts with "cuwhy:", and holds no control characters. */
#pragma once

#include "util/text.h"

/* Adds `body` after `label`, wrapped, with later lines indented by `indent`. */
void paragraph(struct text *lines, const char *label, int indent, const char *body);

/* Adds `body` without wrapping, for lines that people grep for. */
void single_line(struct text *lines, const char *label, const char *body);

/* Prints a problem of cuwhy's own, such as an invalid environment variable. */
void warn_user(const char *format, ...) PRINTF(1, 2);
