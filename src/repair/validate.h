/* An invalid call must not be repaired, since the library might accept its pieces. */
#pragma once

#include "repair/repair.h"

bool validate_enums(const struct call *call);

/* Checks the enums, sizes, leading dimensions and pointers. */
bool validate_call(const struct repair *repair);

bool gpu_can_reach(const struct repair *repair, const void *address);

/* From its first element to its last, in the whole batch. What an array points to is trusted. */
bool gpu_can_reach_operand(const struct repair *repair, const struct operand *operand);

/* Whether the library would refuse the leading dimension, though no access depends on it. */
bool operand_ld_is_short_but_unused(const struct operand *operand);

bool host_can_write(const struct repair *repair, void *address, int64_t bytes);
