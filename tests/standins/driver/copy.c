// Copies and fills. The synchronous forms are the asynchronous ones on the legacy stream.
#include "driver.h"

// A range must lie within its allocation. Only a device address must have one.
static bool is_valid_range(CUdeviceptr address, size_t bytes, CUmemorytype type)
{
    const struct allocation *found = find_allocation(address);
    if (!found)
        return address && type != CU_MEMORYTYPE_DEVICE;
    return bytes <= found->size - (address - found->start);
}

struct side {
    CUmemorytype type;
    CUdeviceptr address;
    size_t pitch;
};

static bool is_valid_side(struct side side, size_t row_bytes, size_t rows)
{
    bool linear = side.type == CU_MEMORYTYPE_HOST || side.type == CU_MEMORYTYPE_DEVICE ||
                  side.type == CU_MEMORYTYPE_UNIFIED;
    return linear && (rows == 1 || side.pitch >= row_bytes) &&
           is_valid_range(side.address, (rows - 1) * side.pitch + row_bytes, side.type);
}

static CUresult copy_rows(struct side to, struct side from, size_t row_bytes, size_t rows,
                          CUstream stream)
{
    ENTER_CONTEXT();
    if (row_bytes == 0 || rows == 0)
        return CUDA_SUCCESS;
    REQUIRE_VALUE(is_valid_side(to, row_bytes, rows) && is_valid_side(from, row_bytes, rows));
    struct work work = {
        .action = COPY,
        .to = as_pointer(to.address),
        .from = as_pointer(from.address),
        .to_pitch = to.pitch,
        .from_pitch = from.pitch,
        .row_bytes = row_bytes,
        .rows = rows,
    };
    return submit_work(&work, stream);
}

static struct side on_host(const void *pointer)
{
    return (struct side){CU_MEMORYTYPE_HOST, (uintptr_t)pointer, 0};
}

static struct side on_device(CUdeviceptr address)
{
    return (struct side){CU_MEMORYTYPE_DEVICE, address, 0};
}

static struct side anywhere(CUdeviceptr address)
{
    return (struct side){CU_MEMORYTYPE_UNIFIED, address, 0};
}

static struct side pitched(CUmemorytype type, const void *host, CUdeviceptr device, size_t x,
                           size_t y, size_t pitch)
{
    CUdeviceptr base = type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device;
    return (struct side){type, base + y * pitch + x, pitch};
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    return copy_rows(anywhere(to), anywhere(from), bytes, 1, stream);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    return copy_rows(on_device(to), on_host(from), bytes, 1, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    return copy_rows(on_host(to), on_device(from), bytes, 1, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    return copy_rows(on_device(to), on_device(from), bytes, 1, stream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    ENTER_CONTEXT();
    REQUIRE_VALUE(copy);
    struct side to = pitched(copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstXInBytes,
                             copy->dstY, copy->dstPitch);
    struct side from = pitched(copy->srcMemoryType, copy->srcHost, copy->srcDevice,
                               copy->srcXInBytes, copy->srcY, copy->srcPitch);
    return copy_rows(to, from, copy->WidthInBytes, copy->Height, stream);
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
    ENTER();
    return waited(cuMemcpyAsync(to, from, bytes, NULL));
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes)
{
    ENTER();
    return waited(cuMemcpyHtoDAsync(to, from, bytes, NULL));
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes)
{
    ENTER();
    return waited(cuMemcpyDtoHAsync(to, from, bytes, NULL));
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
    ENTER();
    return waited(cuMemcpyDtoDAsync(to, from, bytes, NULL));
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D *copy)
{
    ENTER();
    return waited(cuMemcpy2DAsync(copy, NULL));
}

static CUresult fill(CUdeviceptr to, uint32_t pattern, size_t count, size_t width, CUstream stream)
{
    ENTER_CONTEXT();
    if (count == 0)
        return CUDA_SUCCESS;
    REQUIRE_VALUE(to % width == 0 && count <= SIZE_MAX / width);
    REQUIRE_VALUE(is_valid_range(to, count * width, CU_MEMORYTYPE_DEVICE));
    struct work work = {
        .action = FILL, .to = as_pointer(to), .row_bytes = count * width, .pattern = pattern};
    return submit_work(&work, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream)
{
    return fill(to, value * 0x01010101U, count, 1, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream)
{
    return fill(to, value, count, 4, stream);
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count)
{
    return cuMemsetD8Async(to, value, count, NULL);
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count)
{
    return cuMemsetD32Async(to, value, count, NULL);
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr to, cuuint32_t value, unsigned flags)
{
    ENTER_CONTEXT();
    REQUIRE_VALUE(!flags);
    return current_context()->unseen_fault ? CUDA_SUCCESS : cuMemsetD32Async(to, value, 1, stream);
}
