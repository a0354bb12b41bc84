#include "repair/resources.h"

#include "loader/driver.h"

#include <stdlib.h>

static struct lock lock;
static struct context_resources *all_resources;

static struct context_resources *make_resources(unsigned long long context, bool has_id)
{
    struct context_resources *resources = calloc(1, sizeof *resources);
    int ordinal = 0, pools = 0;
    if (!resources)
        return NULL;
    DRIVER(cuCtxGetDevice, &ordinal);
    DRIVER(cuDeviceGetAttribute, &pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, ordinal);
    device_describe(ordinal, &resources->device);
    resources->context = context;
    resources->has_id = has_id;
    resources->has_pools = pools;
    resources->next = all_resources;
    return all_resources = resources;
}

struct context_resources *current_resources(void)
{
    CUcontext context = NULL;
    unsigned long long id;
    if (DRIVER(cuCtxGetCurrent, &context) != CUDA_SUCCESS || !context)
        return NULL;
    bool has_id = DRIVER(cuCtxGetId, context, &id) == CUDA_SUCCESS;
    if (!has_id)
        id = (uintptr_t)context;
    lock_take(&lock);
    struct context_resources *resources = all_resources;
    while (resources && resources->context != id)
        resources = resources->next;
    if (!resources)
        resources = make_resources(id, has_id);
    lock_release(&lock);
    return resources;
}
