/* The last finding of the process and of each thread, for the program to fetch. */
#pragma once

#include "api/call.h"
#include "api/finding.h"

#include <cuwhy.h>

void latest_note(const struct call *call, const struct finding *finding);
bool latest_get(bool of_any_thread, struct cuwhy_finding *finding, size_t size);
void latest_after_fork(void);
