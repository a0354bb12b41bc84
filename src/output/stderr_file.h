/* If the program closes stderr, its next file gets descriptor 2. cuwhy must not write into that. */
#pragma once

#include <stdbool.h>

/* Record the current descriptor 2 as inherited, or as redirected (maybe by a signal handler). */
void stderr_note_inherited(void);
void stderr_note_redirected(void);

bool stderr_is_open(void);
