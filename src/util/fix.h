/* The rewrites by name, and what came of trying them on one call. */
#pragma once

#include "util/text.h"

enum rewrite_id {
    REWRITE_UPCAST,
    REWRITE_TILE,
    REWRITE_64BIT,
    REWRITE_PAD,
    REWRITE_TRANSPOSE,
    REWRITE_SMEM,
    REWRITE_WORKSPACE,
    REWRITE_COUNT
};

/* A set of rewrites has a bit for each. `workspace` changes calls that succeed, so it is named. */
enum { ALL_REWRITES = (1 << REWRITE_COUNT) - 1 };
enum { DEFAULT_REWRITES = ALL_REWRITES & ~(1 << REWRITE_WORKSPACE) };

const char *rewrite_name(enum rewrite_id id);

/* Names with commas, or a switch. False with the reason in `problem`. */
bool rewrites_parse(const char *list, unsigned *set, struct text *problem);

struct fix {
    enum rewrite_id rewrite;
    bool sure; /* it was known to fit, and was no guess */
    bool done;
    bool exact;             /* no rounding can differ from that of the call as it was asked for */
    bool wrote;             /* to the caller's outputs */
    int status_avoided;     /* what the call returned, or was going to */
    bool refused;           /* a step was, for its arguments */
    bool promised;          /* an earlier repair had promised that this call would work */
    int64_t answer_avoided; /* what a query that succeeded had answered */
    char how[320];          /* follows the function's name */
    char error[256];        /* why it was not done */
};
