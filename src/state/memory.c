#include "state/memory.h"

#include "loader/driver.h"
#include "util/macros.h"
#include "util/numbers.h"
#include "util/safe_read.h"

struct memory memory_at(const void *address)
{
    struct memory memory = {0};
    unsigned type = 0, managed = 0;
    CUpointer_attribute questions[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&type, &managed, &memory.ordinal, &memory.start, &memory.size};
    if (!address)
        memory.kind = MEMORY_NOTHING;
    else if (DRIVER(cuPointerGetAttributes, COUNT(questions), questions, answers,
                    (CUdeviceptr)address) != CUDA_SUCCESS)
        memory.kind = MEMORY_UNKNOWN;
    else if (managed)
        memory.kind = MEMORY_MANAGED;
    else if (type)
        memory.kind = type == CU_MEMORYTYPE_HOST ? MEMORY_PINNED : MEMORY_DEVICE;
    else
        memory.kind = is_readable(address, 1) ? MEMORY_HOST : MEMORY_NOTHING;
    return memory;
}

/* Only what cuMemMap has mapped has a handle. */
static bool is_mapped_by_program(uint64_t address)
{
    CUmemGenericAllocationHandle handle;
    bool has_handle = DRIVER(cuMemRetainAllocationHandle, &handle, (void *)address) == CUDA_SUCCESS;
    if (has_handle)
        DRIVER(cuMemRelease, handle);
    return has_handle;
}

void memory_extend(struct memory *memory, uint64_t end)
{
    while (memory->size && memory->start + memory->size < end) {
        uint64_t border = memory->start + memory->size;
        struct memory next = memory_at((const void *)border);
        bool joins = memory->kind == MEMORY_PINNED
                         ? next.kind == MEMORY_PINNED
                         : is_mapped_by_program(border - 1) && is_mapped_by_program(border);
        if (!joins || next.start + next.size <= border)
            return;
        memory->size = next.start + next.size - memory->start;
    }
}

bool memory_fetch(void *to, const void *from, size_t size, void *stream)
{
    /* The driver reads whatever is not its own as host memory, without a check. */
    if (memory_at(from).kind < MEMORY_PINNED)
        return safe_read(to, from, size);
    return DRIVER(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, size, stream) ==
               CUDA_SUCCESS &&
           DRIVER(cuStreamSynchronize, stream) == CUDA_SUCCESS;
}

bool operand_member(const struct problem *problem, const struct operand *operand, int64_t index,
                    void *stream, const char **address)
{
    uintptr_t base = (uintptr_t)operand->address;
    if (operand->pointer_array)
        return memory_fetch(
            address,
            (void *)(base + (uintptr_t)sum(problem->first_member, index) * sizeof *address),
            sizeof *address, stream);
    *address = (void *)(base + (uintptr_t)product(product(index, operand->stride),
                                                  type_size(operand->type)));
    return true;
}
