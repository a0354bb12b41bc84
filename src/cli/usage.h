#pragma once

#include "util/macros.h"

enum { EXIT_USAGE = 2 };

void print_help(void);
/* One line on stderr, with control characters spelled out. */
void complain(const char *format, ...) PRINTF(1, 2);
_Noreturn void fail(int status, const char *format, ...) PRINTF(2, 3);
