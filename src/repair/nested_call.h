/* The library calls that replace the program's. They run as calls nested in it: --inject applies to
 * them, and their launches are counted. */
#pragma once

#include "repair/repair.h"

/* Starts a call of another function of the same library, inheriting the common arguments. */
void nested_call_begin(const struct repair *repair, struct request *request, const char *name);
/* Starts a call of the repaired function itself. */
void nested_call_begin_same(const struct repair *repair, struct request *request);

/* Fails the repair if the call fails, or if it would hit a known bug. */
bool nested_call_run(struct repair *repair, struct request *request);

/* Runs a call whose failure does not fail the repair. */
void nested_call_query(const struct repair *repair, struct request *request);

/* Whether the call that has just failed on this thread is known to have started no work. */
bool launched_nothing(const struct call *call);
