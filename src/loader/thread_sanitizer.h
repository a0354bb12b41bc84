/* ThreadSanitizer sees what cuwhy does through libc, and not the locks that order it. It would
 * report races, and change the program's exit status. */
#pragma once

#include <stdbool.h>

/* Binds cuwhy's own calls straight to libc. Returns whether the program has that sanitizer. */
bool thread_sanitizer_bypass(void);
