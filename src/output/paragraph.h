/* Text for the terminal: every line starts with "cuwhy:", and holds no control characters. */
#pragma once

#include "util/text.h"

/* Adds `body` after `label`, wrapped, with later lines indented by `indent`. */
void paragraph(struct text *lines, const char *label, int indent, const char *body);

/* Adds `body` as one line, for what people search and count. */
void single_line(struct text *lines, const char *label, const char *body);

/* A problem of cuwhy's own, such as a bad variable. */
void warn_user(const char *format, ...) PRINTF(1, 2);
