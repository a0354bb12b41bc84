#include "api/types.h"

#include "api/enums.h"
#include "util/names.h"

#include <cublas_v2.h>

int type_of_kind(enum kind kind)
{
    switch (kind) {
    case KIND_F16:
        return CUDA_R_16F;
    case KIND_BF16:
        return CUDA_R_16BF;
    case KIND_F32:
        return CUDA_R_32F;
    case KIND_F64:
        return CUDA_R_64F;
    case KIND_C32:
        return CUDA_C_32F;
    case KIND_C64:
        return CUDA_C_64F;
    case KIND_I32:
        return CUDA_R_32I;
    case KIND_I64:
        return CUDA_R_64I;
    default:
        return TYPE_UNKNOWN;
    }
}

int type_size(int type)
{
    static const uint8_t sizes[] = {
        [CUDA_R_16F] = 2, [CUDA_C_16F] = 4, [CUDA_R_16BF] = 2, [CUDA_C_16BF] = 4, [CUDA_R_32F] = 4,
        [CUDA_C_32F] = 8, [CUDA_R_64F] = 8, [CUDA_C_64F] = 16, [CUDA_R_8I] = 1,   [CUDA_C_8I] = 2,
        [CUDA_R_8U] = 1,  [CUDA_C_8U] = 2,  [CUDA_R_32I] = 4,  [CUDA_C_32I] = 8,  [CUDA_R_32U] = 4,
        [CUDA_R_64I] = 8, [TYPE_E4M3] = 1,  [TYPE_E5M2] = 1,
    };
    return type >= 0 && (size_t)type < COUNT(sizes) ? sizes[type] : 0;
}

int type_real_part(int type)
{
    switch (type) {
    case CUDA_C_16F:
        return CUDA_R_16F;
    case CUDA_C_16BF:
        return CUDA_R_16BF;
    case CUDA_C_32F:
        return CUDA_R_32F;
    case CUDA_C_64F:
        return CUDA_R_64F;
    case CUDA_C_8I:
        return CUDA_R_8I;
    default:
        return type;
    }
}

bool type_is_complex(int type)
{
    return type_real_part(type) != type;
}

char type_letter(int type)
{
    static const char letters[] = {
        [CUDA_R_32F] = 'S', [CUDA_R_64F] = 'D', [CUDA_C_32F] = 'C', [CUDA_C_64F] = 'Z'};
    if (type < 0 || (size_t)type >= COUNT(letters))
        return 0;
    return letters[type];
}

int compute_meant(int given)
{
    switch (type_real_part(given)) {
    case CUDA_R_16F:
        return given == CUDA_R_16F ? CUBLAS_COMPUTE_16F : given;
    case CUDA_R_32F:
        return CUBLAS_COMPUTE_32F;
    case CUDA_R_64F:
        return CUBLAS_COMPUTE_64F;
    case CUDA_R_32I:
        return CUBLAS_COMPUTE_32I;
    default:
        return given;
    }
}

int compute_precision(int compute)
{
    static const struct {
        const char *prefix;
        int type;
    } precisions[] = {
        {"16F", CUDA_R_16F}, {"32F", CUDA_R_32F}, {"64F", CUDA_R_64F}, {"32I", CUDA_R_32I}};
    const char *name = enum_name(enum_cublasComputeType_t, compute);
    for (size_t i = 0; name && i < COUNT(precisions); i++)
        if (starts_with(name + strlen("CUBLAS_COMPUTE_"), precisions[i].prefix))
            return precisions[i].type;
    return TYPE_UNKNOWN;
}

int scale_type_for(int compute, int operand_type)
{
    int real = compute_precision(compute);
    if (!type_is_complex(operand_type))
        return real;
    return real == CUDA_R_64F ? CUDA_C_64F : real == CUDA_R_16F ? CUDA_C_16F : CUDA_C_32F;
}

struct phrase type_name(int type)
{
    return enum_text(enum_cudaDataType_t, type);
}

struct phrase compute_name(int compute)
{
    return enum_text(enum_cublasComputeType_t, compute);
}
