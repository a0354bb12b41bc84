#pragma once

#include "output/summary.h"

/* Arranges for the summary. Another library's constructor can use CUDA, and exit, before ours runs.
 */
void lifetime_begin(void);

/* Writes the summary, once. */
void lifetime_end(struct ending ending);
