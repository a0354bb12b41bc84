/* 64bit: a call whose sizes may overflow 32 bits goes to its _64 form. */
#include "libs/blas/blas.h"
#include "libs/blas/lt.h"
#include "repair/nested_call.h"

/* Fails if the _64 form has a wider result, as the routines that return an index do. */
static bool begin_blas(const struct repair *repair, struct request *request)
{
    nested_call_begin(repair, request, phrase("%s_64", call_name(repair->call)).text);
    return request_is_ready(request);
}

static enum fit fit_blas(struct repair *repair)
{
    struct request request;
    return is_past_32_bits(repair) && begin_blas(repair, &request) ? FIT_MAYBE : FIT_NONE;
}

static void run_blas(struct repair *repair)
{
    struct request request;
    struct product product;
    if (product_decode(repair, &product) && lt_must_choose(repair, &product))
        repair_fail(repair, "its 64-bit form would leave the choice of an algorithm to cuBLAS");
    begin_blas(repair, &request);
    repair_say(repair, "ran as %s_64", call_name(repair->call));
    repair->writing = true;
    nested_call_run(repair, &request);
}

const struct rewrite api64_blas = {
    .name = "64bit",
    .calls = ROUTINES,
    .answers = "argument.huge-size",
    .fit = fit_blas,
    .run = run_blas,
};
