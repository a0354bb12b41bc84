/* Asked for singular values alone, gesvdj, gesvdp and gesvda still write U and V. A program whose
 * call is refused may have passed NULL or one element for them, so its repair writes to scratch. */
#pragma once

#include "api/request.h"
#include "repair/repair.h"

struct spare_vectors {
    uintptr_t u, v;           /* for scratch_take to fill in */
    int64_t u_bytes, v_bytes; /* 0 for any other call */
};

/* Gives the request the dimensions of the spare U and V, and their addresses once they have any. */
void spare_vectors_apply(const struct repair *repair, struct request *request,
                         struct spare_vectors *spare);
