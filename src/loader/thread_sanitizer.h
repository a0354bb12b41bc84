/* ThreadSanitizer intercepts cuwhy's libc calls, but cannot see cuwhy's futex locks. It would
 * report false races, and change the program's exit status. */
#pragma once

#include <stdbool.h>

/* Patches cuwhy's own GOT to call libc directly. Returns whether the program uses
 * ThreadSanitizer. */
bool thread_sanitizer_bypass(void);
