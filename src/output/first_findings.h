/* When many calls fail, rotation would delete the first failure, which often caused the rest. This
 * chooses the records that are also written to FILE.first.
 *
 * A thread calls a first_findings_consider* function just before it logs the records concerned. */
#pragma once

#include "api/finding.h"
#include "state/facts.h"

/* Covers the finding's record, and the call's record before it if the call failed. */
void first_findings_consider(const struct facts *facts, const struct finding *finding);

/* `is_full` says that the record has all that `cuwhy repro` needs. */
void first_findings_consider_fix(bool is_full);

/* Without its summary, a process whose findings outlive the rest of its log would look killed. */
void first_findings_consider_summary(void);

/* Whether the record that the calling thread is logging also goes to FILE.first. */
bool first_findings_take(size_t length);

void first_findings_after_fork(void);
