/* A call that is wrong is never repaired: pieces of it may well be accepted. */
#pragma once

#include "rewrite/repair.h"

bool validate_enums(const struct call *call);

/* Its choices, sizes, leading dimensions and pointers. */
bool validate_call(const struct repair *repair);

bool gpu_can_reach(const struct repair *repair, const void *address);

/* From its first element to its last, in the whole batch. What an array points to is trusted. */
bool gpu_can_reach_operand(const struct repair *repair, const struct operand *operand);

/* The least leading dimension that the libraries take. */
int64_t operand_least_ld(const struct operand *operand);

/* Too short for them, though no element is ever reached through it. */
bool operand_ld_is_short_but_idle(const struct operand *operand);
