/* The fields that several kinds of record share. docs/log-format.md is their contract. */
#pragma once

#include "api/launch.h"
#include "output/json.h"
#include "state/facts.h"

/* The fields that every record has. `phase` may be empty. */
void fields_begin_at(struct text *json, const char *type, int64_t time, const char *phase);
/* The same for now, on one of the program's threads. */
void fields_begin(struct text *json, const char *type);
void fields_end(struct text *json);

void fields_of_call(struct text *json, const struct call *call);
void fields_of_status(struct text *json, const struct call *call);
void fields_of_launch(struct text *json, const struct launch *launch);
void fields_of_ending(struct text *json, bool aborted, int exit_status);
void field_of_enum(struct text *json, const char *key, uint8_t enumeration, int64_t value);

/* Reads the process's pid, host and rank, once. Only a thread of the program's may, since it alone
 * knows that the environment is not being changed. */
void fields_identify(void);
/* Those fields as JSON, so that another process can write a record in this one's name. */
const char *fields_identity(void);
void fields_identify_as(const char *fields);
void fields_after_fork(void);

/* `message` may be NULL. */
void fields_of_fault(struct text *json, const struct fault_context *fault, const char *message);
