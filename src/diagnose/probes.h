#pragma once

#include "diagnose/facts.h"

/* Whether the caller made this call expecting that it may fail, and has a way on if it does. */
bool is_probe(const struct facts *facts);

/* Whether the caller has another way, which --fix must leave it to take. */
bool caller_recovers(const struct call *call, const struct problem *problem);
