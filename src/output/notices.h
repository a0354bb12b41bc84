/* Decides when a finding is printed: an error at once, a note only if the program ends badly
 * without having gone on from it, and neither of them twice. */
#pragma once

#include "api/finding.h"
#include "decode/facts.h"

struct notice;

/* NULL where there is no room for it. */
struct notice *notices_add(const struct facts *facts, const struct finding *finding);
/* It has happened again, on the calling thread. */
void notice_count_again(struct notice *notice);

/* Adds what was held back, and how often each finding came again. Returns the notes among that. */
unsigned notices_at_end(bool ended_badly, struct text *lines);

void notices_after_fork(void);
