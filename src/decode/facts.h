/* Everything known about one call: what the rules read and the log writes. */
#pragma once

#include "decode/fault_context.h"
#include "decode/launch.h"
#include "decode/occupancy.h"
#include "decode/values.h"
#include "decode/workspace.h"
#include "devcode/loaded_code.h"
#include "loader/release.h"
#include "state/handles.h"
#include "state/kernel.h"
#include "state/last_failure.h"
#include "state/modules.h"
#include "state/solver_info.h"
#include "state/thread.h"

struct facts {
    const struct call *call;
    int64_t time;  /* of day, when the call returned */
    bool captured; /* recorded into a graph: it runs when that is launched */
    struct launch launch;
    struct kernel kernel; /* its name is empty where the call concerns none */

    /* The rest is gathered only for a call that needs explaining. */
    struct problem problem;
    struct workspace workspace;
    struct handle_state handle;
    struct device device;
    struct release release;
    struct release partner; /* the cuBLASLt behind a cuBLAS */
    struct backtrace backtrace;

    /* Of a failure. */
    unsigned inner_count;
    const struct call *inner[INNER_LIMIT]; /* failures inside the call, oldest first */
    const struct call *driver_failure;     /* this call, or the last inner one of the driver's */
    bool launched_inside;
    bool promise_broken;   /* the status is cuwhy's, from a repair that failed */
    const char *injection; /* the spec that failed it, or a call inside it */
    const char *caller;    /* the path of the object that made the call */
    bool caller_embeds_cublas;
    bool module_known;
    struct module module;
    struct earlier_failure earlier;
    struct swallowed_failure swallowed;
    struct fault_context fault_context;
    struct occupancy occupancy; /* of a cooperative grid that was too large */

    /* Of a call that returned success. */
    bool before_call;               /* not yet, that is */
    struct device_code device_code; /* of an object that has just taken a context, or lacks code */
    struct info info;
    struct bad_pointer bad_pointer;
    struct bad_value bad_input, bad_output;
};

bool call_is_captured(const struct call *call);

/* Enough for a trace. */
void facts_begin(struct facts *facts, const struct call *call, const struct thread *thread);
/* All of them, for a call in progress. */
void facts_gather(struct facts *facts, const struct call *call, const struct thread *thread);
/* After facts_begin, for cuDevicePrimaryCtxRetain. */
void facts_of_new_context(struct facts *facts);
/* For a solver call whose `info` has just arrived. */
void facts_of_past_call(struct facts *facts, const struct solver_call *past);

/* What to call it in a sentence: the kernel, or else the function. */
const char *facts_subject(const struct facts *facts);
