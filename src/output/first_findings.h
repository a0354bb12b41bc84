/* In a storm of failures, rotation would delete the first one, which is often the cause of the
 * rest. This chooses the records that also go to FILE.first, where that cannot happen.
 *
 * The first three are called just before the calling thread logs the records that they name. */
#pragma once

#include "api/finding.h"
#include "decode/facts.h"

/* A finding's record, after its call's where that failed. */
void first_findings_consider(const struct facts *facts, const struct finding *finding);

/* `is_full` says that the record has all that `cuwhy repro` needs. */
void first_findings_consider_fix(bool is_full);

/* Without its summary, a process whose findings outlive the rest of its log would look killed. */
void first_findings_consider_summary(void);

/* Whether to keep the record that the calling thread is logging. */
bool first_findings_take(size_t length);

void first_findings_after_fork(void);
