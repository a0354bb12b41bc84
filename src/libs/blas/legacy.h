/* The legacy cuBLAS API returns no status. Each call overwrites one that cublasGetError reads and
 * clears, so having read it, cuwhy owes it to the program's next cublasGetError. */
#pragma once

#include "api/call.h"

void legacy_read_status(struct call *call);
