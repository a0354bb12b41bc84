/* Whether descriptor 2 is stderr. Once the program has closed it, its next file gets that number.
 */
#pragma once

#include <stdbool.h>

/* What is there now was inherited; or was put there on purpose, perhaps by a signal handler. */
void stderr_note_inherited(void);
void stderr_note_redirected(void);

bool stderr_is_open(void);
