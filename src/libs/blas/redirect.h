#pragma once

#include "api/call.h"

/* After cublasCreate: if the handle's calls will go to a newer cuBLAS, loads that and makes the
 * twin now. Both may synchronize the GPU, and a capture allows neither. */
void redirect_prepare(const struct call *call, const char *allowed);
