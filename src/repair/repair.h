/* One call under repair, and what a rewrite is. A step that fails leaves an obstacle, after which
 * every other step does nothing, so a rewrite reads as the straight run of its steps. */
#pragma once

#include "api/fix.h"
#include "api/injection.h"
#include "api/problem.h"
#include "api/request.h"
#include "api/status.h"
#include "repair/matrix.h"
#include "repair/resources.h"
#include "util/names.h"
#include "util/numbers.h"

#include <inttypes.h>

struct repair {
    struct call *call;
    struct problem problem;
    enum status_class failure; /* of the status that the call returned, or is foreseen to */
    bool valid;
    const char *allowed;           /* the names of the rewrites that may be used */
    struct injections *injections; /* NULL where the repair is only being offered */

    struct context_resources *resources;
    void *stream;
    bool captured;

    struct fix fix;
    bool writing; /* the steps from here on change the caller's outputs */
    bool short_of_memory;
    struct held {
        CUdeviceptr scratch;
        struct scratch_slot *slot;
        void *on_host;
    } held;
    enum { NOT_ASKED, QUERY_HOLDS, QUERY_OVERFLOWS } query;
};

bool repair_was_promised(struct repair *repair);

/* For `predict`, of a call that is past a limit which was measured on one release: `verdict`, or
 * STATUS_OTHER where this release must first be given the call. */
enum status_class by_measured_limit(struct repair *repair, enum status_class failure);

static inline bool repair_has_failed(const struct repair *repair)
{
    return *repair->fix.error;
}

static inline bool repair_may(const struct repair *repair, const char *rewrite)
{
    return listed(repair->allowed, rewrite);
}

static inline bool repair_is_of(const struct repair *repair, const char *globs)
{
    return matches_any(globs, call_name(repair->call));
}

static inline bool repair_is_of_query(const struct repair *repair)
{
    return repair->call->role == ROLE_WORKSPACE_QUERY;
}

/* An operand as it is stored, with a leading dimension that the libraries take. */
struct matrix repair_matrix(const struct repair *repair, const char *name);

static inline void *repair_info(const struct repair *repair)
{
    return call_pointer(repair->call, "info devInfo d_info");
}

/* Adds to the account of what was done. */
void repair_say(struct repair *repair, const char *format, ...) PRINTF(2, 3);

/* Leaves an obstacle, unless there is one. Returns false. */
bool repair_fail(struct repair *repair, const char *format, ...) PRINTF(2, 3);

/* Fails under capture, for a rewrite that a graph cannot hold. */
bool repair_needs_live_stream(struct repair *repair);

/* Fails where nothing can be kept in the context. False also after any earlier obstacle. */
bool repair_needs_resources(struct repair *repair);

/* Whether the driver's answer is success. Anything else is an obstacle. */
bool repair_check(struct repair *repair, const char *what, CUresult result);

/* Gives back what an attempt held, in stream order, and forgets it, so that another can follow.
 * Only where it wrote nothing. */
void repair_start_over(struct repair *repair);
