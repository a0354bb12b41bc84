/* The state of one call under repair. A step that fails records an error, after which all other
 * steps do nothing, so a rewrite need not check each step. */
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
    enum status_class failure; /* of the status returned or predicted */
    int predicted_status;      /* where its class does not say which */
    bool valid;
    const char *allowed;           /* the names of the rewrites that may be used */
    struct injections *injections; /* NULL where the repair is only being suggested */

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

/* For `predict`, when a call exceeds a limit that was measured on one release. Returns `failure`,
 * or STATUS_OTHER if the call must first be tried on the loaded release. */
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

/* Appends to the message that describes the repair. */
void repair_say(struct repair *repair, const char *format, ...) PRINTF(2, 3);

/* Records an error, unless one is already recorded. Returns false. */
bool repair_fail(struct repair *repair, const char *format, ...) PRINTF(2, 3);

/* Fails under capture, for a rewrite that cannot be recorded in a graph. */
bool repair_needs_live_stream(struct repair *repair);

/* Fails if per-context resources are unavailable. Also false after any earlier error. */
bool repair_needs_resources(struct repair *repair);

/* Returns whether `result` is success, and otherwise records an error. */
bool repair_check(struct repair *repair, const char *what, CUresult result);

/* Releases an attempt's scratch in stream order and resets its state, so that another can follow.
 * Valid only if it wrote no output. */
void repair_start_over(struct repair *repair);
