/* cuSOLVER's workspaces under repair. A repaired query returns a small size, and cuwhy supplies the
 * real workspace at the call. Each decides by running the query on its own arguments. */
#pragma once

#include "api/workspace.h"
#include "libs/solver/spare_vectors.h"
#include "repair/scratch.h"

struct need {
    int64_t on_device, on_host; /* in bytes */
    uintptr_t address;          /* for scratch_take to fill in */
};

/* Whether the query for this call's arguments fails, or answers with a number that has wrapped. */
bool workspace_overflows(struct repair *repair);

/* A 32-bit routine of these families, for one matrix. */
bool is_32_bit_solver(const struct repair *repair, const char *families);

/* For the rewrites that replace a routine whose query overflows. */
enum status_class workspace_predict_overflow(struct repair *repair, const char *families);

/* Runs the request's query, and raises `need` to its answer. If it fails, so does the repair. */
bool workspace_ask(struct repair *repair, const struct request *request, struct need *need);

/* Hands a request the workspace that was taken for `need`. */
void workspace_give(struct repair *repair, struct request *request, const struct need *need);

/* Calls the repaired function itself. The program sized its workspace for other arguments, so cuwhy
 * substitutes scratch if that is too small. Also allocates the scratch for `spare`. */
void workspace_run(struct repair *repair, struct request *request, struct spare_vectors *spare);

/* Answers a query. From then on, its routine's calls are checked for a workspace that is short. */
void workspace_answer(struct repair *repair, const struct need *need);

/* Returns whether the call is a query, which it has then answered. */
bool workspace_answer_small(struct repair *repair);

/* Whether this call may depend on a repaired query's answer, and so cannot be forwarded. */
bool workspace_was_promised(struct repair *repair);
