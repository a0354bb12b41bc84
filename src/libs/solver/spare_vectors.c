#include "libs/solver/spare_vectors.h"

void spare_vectors_apply(const struct repair *repair, struct request *request,
                         struct spare_vectors *spare)
{
    const struct problem *problem = &repair->problem;
    if (!problem_is(problem, "gesvdj gesvda") || call_integer(repair->call, "jobz", 1) ||
        !request->call.function)
        return;
    /* Only the batched Jacobi form cannot be asked for thin factors. */
    bool thin = call_parameter(&request->call, "econ rank");
    int64_t m = most(problem->m, 1), n = most(problem->n, 1);
    int64_t u_elements = product(m, thin ? least(m, n) : m),
            v_elements = product(n, thin ? least(m, n) : n);
    int64_t members = call_integer(&request->call, "batchSize", 1);
    spare->u_bytes = matrix_bytes(problem->operands[0].type, u_elements, members);
    spare->v_bytes = matrix_bytes(problem->operands[0].type, v_elements, members);
    REQUEST_SET(request, {"econ", 1}, {"U d_U", (int64_t)spare->u}, {"ldu", m},
                {"strideU", u_elements}, {"V d_V", (int64_t)spare->v}, {"ldv", n},
                {"strideV", v_elements});
}
