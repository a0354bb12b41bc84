/* How a stub tells the pipeline who it is. Shared with assembly. */
#pragma once

#include "api/frame.h"

/* An export is (function, symbol version). A thunk is an anonymous stub, handed out by dlsym or
 * cuGetProcAddress in place of one real function. */
#define EXPORT_SLOTS (FUNCTION_LIMIT * VERSIONS_PER_LIBRARY)
#define THUNK_SLOTS 8192
#define THUNK_SIZE 16
/* The first thunks jump to a lane of their own, where the others go by their route. */
#define DIRECT_THUNKS 156
#define ROUTE_SIZE 64
