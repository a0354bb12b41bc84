/* A cuSOLVER call's _bufferSize query, asked by cuwhy. */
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

/* Cuts the arguments that the globs match down to `cap`. */
void query_cap(struct query *query, const char *globs, int64_t cap);

/* In the query's units, after it has been sent. 0 where it refused or answered nonsense. */
int64_t query_answer(const struct query *query);
