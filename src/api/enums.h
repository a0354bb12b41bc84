#pragma once

#include "api/table.h"
#include "util/text.h"

extern const uint8_t enum_CUresult, enum_cublasComputeType_t, enum_cublasOperation_t,
    enum_cublasSideMode_t, enum_cublasStatus_t, enum_cudaDataType_t, enum_cudaError_t,
    enum_cusolverStatus_t;
extern const uint8_t enum_cublasPointerMode_t, enum_cublasMath_t, enum_cublasAtomicsMode_t,
    enum_cusolverMathMode_t, enum_cusolverDeterministicMode_t, enum_cublasLtMatmulDescAttributes_t,
    enum_cublasLtMatrixLayoutAttribute_t, enum_cublasLtMatmulPreferenceAttributes_t;
extern const uint8_t enum_cublasFillMode_t, enum_cublasDiagType_t, enum_cusolverEigMode_t,
    enum_cusolverEigType_t, enum_cusolverEigRange_t, enum_cusolverDirectMode_t,
    enum_cusolverStorevMode_t, enum_cudaEmulationSpecialValuesSupport_t;

/* NULL for a value that the headers do not name. */
const char *enum_name(uint8_t enumeration, int64_t value);
/* The name, or else the number. */
struct phrase enum_text(uint8_t enumeration, int64_t value);
bool enum_value(uint8_t enumeration, const char *name, int64_t *value);

uint8_t status_enumeration(enum library library);
const char *status_name(enum library library, int status);
