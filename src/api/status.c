#include "api/status.h"

#include "util/macros.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <cusolver_common.h>

static const struct row {
    enum status_class failure;
    int cublas, cusolver, driver;
} statuses[] = {
    {STATUS_NOT_INITIALIZED, CUBLAS_STATUS_NOT_INITIALIZED, CUSOLVER_STATUS_NOT_INITIALIZED,
     CUDA_ERROR_NOT_INITIALIZED},
    {STATUS_NO_MEMORY, CUBLAS_STATUS_ALLOC_FAILED, CUSOLVER_STATUS_ALLOC_FAILED,
     CUDA_ERROR_OUT_OF_MEMORY},
    {STATUS_INVALID, CUBLAS_STATUS_INVALID_VALUE, CUSOLVER_STATUS_INVALID_VALUE,
     CUDA_ERROR_INVALID_VALUE},
    {STATUS_UNSUPPORTED, CUBLAS_STATUS_NOT_SUPPORTED, CUSOLVER_STATUS_NOT_SUPPORTED,
     CUDA_ERROR_NOT_SUPPORTED},
    {STATUS_UNSUPPORTED, CUBLAS_STATUS_ARCH_MISMATCH, CUSOLVER_STATUS_ARCH_MISMATCH, -1},
    {STATUS_EXECUTION, CUBLAS_STATUS_EXECUTION_FAILED, CUSOLVER_STATUS_EXECUTION_FAILED, -1},
    {STATUS_EXECUTION, CUBLAS_STATUS_MAPPING_ERROR, CUSOLVER_STATUS_MAPPING_ERROR, -1},
    {STATUS_INTERNAL, CUBLAS_STATUS_INTERNAL_ERROR, CUSOLVER_STATUS_INTERNAL_ERROR, -1},
};

/* The runtime numbers these as the driver does. */
static int status_in(const struct row *row, enum library library)
{
    return library >= LIBRARY_CUDART     ? row->driver
           : library == LIBRARY_CUSOLVER ? row->cusolver
                                         : row->cublas;
}

enum status_class classify_status(enum library library, int status)
{
    for (size_t i = 0; i < COUNT(statuses); i++)
        if (status == status_in(&statuses[i], library))
            return statuses[i].failure;
    return STATUS_OTHER;
}

int status_of_class(enum library library, enum status_class failure)
{
    for (size_t i = 0; i < COUNT(statuses); i++)
        if (failure == statuses[i].failure)
            return status_in(&statuses[i], library);
    return -1;
}
