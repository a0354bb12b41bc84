#pragma once

#include "api/call.h"

/* The stream that any call's work goes to, in a form that the driver's plain functions take. */
bool call_stream_unchecked(const struct call *call, void **stream);

/* The same, for a call that may not have used its stream. The driver dereferences streams without
 * checking, so this is false for one that it has refused or that is unreadable. */
bool call_stream(const struct call *call, void **stream);
