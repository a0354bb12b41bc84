/* The workspace that a call is given, or that its query answers with. */
#pragma once

#include "api/call.h"

#define WORKSPACE_NAMES "work Work d_work Workspace bufferOnDevice pBuffer"

/* Where a call or a query has the size of its workspace on the device. NULL where it has none. */
const struct parameter *workspace_size_parameter(const struct call *call);

/* What one unit of that size is: an element for the 32-bit forms, and a byte for the others. */
int workspace_unit(const struct call *call);

bool parameter_block_is_readable(const void *params);

/* What a call says that its workspace on the device holds. 0 where it does not say. */
int64_t workspace_bytes_given(const struct call *call);
