/* What a rewrite is, the rewrites by name, and what came of trying them on one call. */
#pragma once

#include "api/library.h"

enum fit { FIT_NONE, FIT_MAYBE, FIT_SURE };

enum rewrite_flags {
    REWRITE_OPT_IN = 1, /* it changes calls that succeed, so plain --fix leaves it out */
    /* It makes good an earlier repair's answer. So it runs whatever --fix lists, and even for sizes
     * and pointers that cuwhy doubts, since the library may accept them. */
    REWRITE_KEEPS_PROMISE = 2,
};

/* A library's descriptor lists its rewrites. Several may share a name. */
struct rewrite {
    const char *name; /* as --fix takes it */
    uint64_t calls;   /* the roles that it applies to: see api/roles.h */
    /* Globs of rule ids, with spaces. A call can have two faults, so a finding offers the rewrite
     * only where it answers that finding's rule. */
    const char *answers;
    unsigned flags;
    /* Optional, and cheap: false spares a call the work of `predict`. */
    bool (*may_predict)(const struct call *call);
    /* How the call is bound to fail, or STATUS_OTHER. NULL where only the library can tell. */
    enum status_class (*predict)(struct repair *repair);
    /* For a call that has failed, or is bound to. NULL where it fits just what it predicts. */
    enum fit (*fit)(struct repair *repair);
    void (*run)(struct repair *repair);
};

#define FOR_EACH_REWRITE(each, library) \
    for (const struct rewrite *const *(each) = (library)->rewrites; (each) && *(each); (each)++)

/* Every name once, with commas. */
struct phrase rewrite_names(void);

/* Turns --fix's value into names with commas. False with the reason in `problem`. */
bool rewrites_parse(const char *value, struct phrase *allowed, struct text *problem);

struct fix {
    const char *rewrite; /* its name */
    bool sure;           /* it was known to fit, and was no guess */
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
