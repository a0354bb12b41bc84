/* Calls cuSOLVER's 64-bit API in place of the 32-bit one. */
#pragma once

#include "libs/solver/workspace.h"

/* cusolverDnX<routine>, with the call's arguments, its types, and default parameters. */
void api64_begin(const struct repair *repair, struct request *request, const char *routine);

/* Xsyevd or Xsyevdx, for any of the symmetric eigensolvers. */
struct eigensolver {
    struct request request;
    int64_t found;
};

void api64_begin_eigensolver(const struct repair *repair, struct eigensolver *solver);

/* Leaves `meig` and `info` as the program's routine would. Returns the count of eigenvalues. */
int64_t api64_run_eigensolver(struct repair *repair, struct eigensolver *solver,
                              const struct need *need);
