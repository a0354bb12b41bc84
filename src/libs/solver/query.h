/* Calls the _bufferSize query of a cuSOLVER routine on cuwhy's behalf. */
#pragma once

#include "api/problem.h"
#include "api/request.h"
#include "api/workspace.h"

struct query {
    struct request request;
    int64_t on_device, on_host, unwanted; /* where the library writes */
};

/* Some queries crash on a bad handle or parameter block, or on an empty matrix. */
bool query_is_safe(const struct call *call, const struct problem *problem);

/* With the arguments of `call`, which is the routine or its query. False where there is none. */
bool query_begin(struct query *query, const struct call *call);

/* Clamps the arguments that the globs match to `cap`. */
void query_cap(struct query *query, const char *globs, int64_t cap);

/* The result of a query that has run, in its own units. 0 if it failed or the size is invalid. */
int64_t query_answer(const struct query *query);
