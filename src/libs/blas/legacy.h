/* The legacy cuBLAS API returns no status. Each call stores one, which cublasGetError reads and
 * clears. cuwhy's read clears it too, so cuwhy returns it from the next cublasGetError. */
#pragma once

#include "api/call.h"

void legacy_read_status(struct call *call);
