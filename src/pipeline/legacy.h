/* The legacy cuBLAS API returns no status. Each call overwrites one that cublasGetError reads and
 * clears, so having read it, cuwhy owes it to the program's next cublasGetError. */
#pragma once

#include "api/call.h"

int legacy_take_status(const struct call *call);
void legacy_owe_status(int status);
/* After the program's cublasGetError. */
void legacy_repay_status(const struct call *call);
