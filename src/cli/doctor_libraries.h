/* The rows about the watched libraries. */
#pragma once

#include "cli/doctor_machine.h"
#include "util/text.h"

/* Those that a program with no search path of its own would get. */
void report_system_libraries(void);

/* Those that this file would get. Where one has no code at all for gpus->sm[i], it is named in
 * unusable[i]. */
void report_needed_libraries(const char *path, const struct gpus *gpus, struct phrase *unusable);
