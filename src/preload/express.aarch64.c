/* There is no express lane here: every call takes the pipeline. */
#include "preload/express.h"

void express_plan(struct route *route)
{
    (void)route;
}

bool express_thunk_suits(unsigned thunk, const struct route *route)
{
    (void)thunk;
    (void)route;
    return false;
}
