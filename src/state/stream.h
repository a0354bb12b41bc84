#pragma once

#include "api/call.h"

/* The stream that any call's work goes to, in a form that the driver's plain functions take. */
bool call_stream_unchecked(const struct call *call, void **stream);

/* The same, where the call may not have used its stream. The driver follows a stream's handle
 * without checking it, so this is false for one that it has refused or that points at nothing. */
bool call_stream(const struct call *call, void **stream);
