/* The library calls that stand in for the program's. They run as calls nested in it: --inject
 * applies to them, and what they launch is counted. */
#pragma once

#include "repair/repair.h"

/* Of a function beside the repaired one, with the arguments that they have in common. */
void nested_call_begin(const struct repair *repair, struct request *request, const char *name);
/* Of the repaired function itself. */
void nested_call_begin_same(const struct repair *repair, struct request *request);

/* Its failure is an obstacle, and so is a known bug. */
bool nested_call_run(struct repair *repair, struct request *request);

/* Its failure is only an answer. */
void nested_call_query(const struct repair *repair, struct request *request);

/* Whether the call that has just failed on this thread is known to have started no work. */
bool launched_nothing(const struct call *call);
