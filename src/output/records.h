/* The log's records. docs/log-format.md is their contract. */
#pragma once

#include "api/finding.h"
#include "api/fix.h"
#include "output/summary.h"
#include "state/facts.h"

struct fix_report {
    const struct fix *fix;
    int status;                  /* what the program gets */
    bool first;                  /* of its kind, so that all the facts have been gathered */
    bool foreseen;               /* the status in the facts was never returned */
    const struct finding *cause; /* may be NULL */
};

void record_failed_call(const struct facts *facts);
void record_finding(const struct facts *facts, const struct finding *finding);
void record_fix(const struct facts *facts, const struct fix_report *report);
void record_summary(const struct totals *totals);

/* The fields of a summary, after those that every record has. */
void record_add_totals(struct text *json, const struct totals *totals, const char *program);

/* The fields of a `repeats` record but for its count, and then that record. */
void record_add_repeated(struct text *json, const struct facts *facts,
                         const struct finding *finding);
void record_repeats(const char *fields, uint64_t count);
