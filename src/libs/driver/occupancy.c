#include "libs/driver/occupancy.h"

#include "loader/driver.h"

#include <string.h>

/* A driver from before green contexts has no such call. Later ones write a longer structure. */
static int multiprocessors_of(void *stream, const struct device *device)
{
    CUcontext context;
    union {
        CUdevResource resource;
        char room[1024];
    } answer = {0};
    bool known = DRIVER(cuStreamGetCtx, stream, &context) == CUDA_SUCCESS &&
                 DRIVER(cuCtxGetDevResource, context, &answer.resource, CU_DEV_RESOURCE_TYPE_SM) ==
                     CUDA_SUCCESS;
    return known ? (int)answer.resource.sm.smCount : device->multiprocessors;
}

static int clusters_that_fit(const struct launch *launch, const struct kernel *kernel)
{
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    CUlaunchConfig config = {.gridDimX = launch->grid[0],
                             .gridDimY = launch->grid[1],
                             .gridDimZ = launch->grid[2],
                             .blockDimX = launch->block[0],
                             .blockDimY = launch->block[1],
                             .blockDimZ = launch->block[2],
                             .sharedMemBytes = (unsigned)launch->shared,
                             .hStream = launch->stream,
                             .attrs = &cluster,
                             .numAttrs = 1};
    int clusters;
    memcpy(&cluster.value.clusterDim, launch->cluster, sizeof launch->cluster);
    return DRIVER(cuOccupancyMaxActiveClusters, &clusters, kernel->function, &config) ==
                   CUDA_SUCCESS
               ? clusters
               : -1;
}

struct occupancy occupancy_of(const struct launch *launch, const struct kernel *kernel,
                              const struct device *device)
{
    return (struct occupancy){multiprocessors_of(launch->stream, device),
                              launch->cluster[0] ? clusters_that_fit(launch, kernel) : 0};
}
