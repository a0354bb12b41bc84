/* NaN and Inf in a call's operands. Copies them from the device, so it is for --check only. */
#pragma once

#include "state/facts.h"

/* The first among the operands that the call reads, or among those that it writes. */
struct bad_value values_scan(const struct call *call, const struct problem *problem, bool outputs,
                             void *stream);

/* Whether an Inf in the input only propagates to the output, as with an attention mask. */
static inline bool values_only_pass_infinity(struct bad_value input, struct bad_value output)
{
    return input.operand && !input.nan && !output.nan;
}
