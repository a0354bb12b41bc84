/* pad: see repair/unused_ld.h. */
#include "libs/solver/solver.h"
#include "libs/solver/workspace.h"
#include "repair/unused_ld.h"

static void run(struct repair *repair)
{
    struct request request;
    struct spare_vectors spare = {0};
    unused_ld_request(repair, &request);
    spare_vectors_apply(repair, &request, &spare);
    repair_say(
        repair,
        spare.u_bytes
            ? ", and with scratch for U and V, which it writes even when no vectors are asked for"
            : ", which reaches the same elements");
    repair->fix.exact = !spare.u_bytes;
    repair->writing = true;
    workspace_run(repair, &request, &spare);
}

const struct rewrite pad_solver_ld = {
    .name = "pad",
    .calls = ROUTINES,
    .answers = "argument.leading-dimension",
    .predict = unused_ld_predict,
    .fit = unused_ld_fit,
    .run = run,
};
