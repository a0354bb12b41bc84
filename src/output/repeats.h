/* --log-repeats: logs the first findings of each rule and place, and only counts the rest. */
#pragma once

#include "api/finding.h"
#include "state/facts.h"

/* How many are logged. 0 for all. */
extern uint64_t repeats_logged;

struct repeats;

/* Counts the finding, and returns its counter; or NULL, where it is to be logged. */
struct repeats *repeats_count(const struct facts *facts, const struct finding *finding);
void repeats_count_again(struct repeats *repeats);

/* Logs each count once a second, so that a job that is killed loses only the latest repeats. */
void repeats_log_if_due(void);
void repeats_finish(void);
void repeats_after_fork(void);
