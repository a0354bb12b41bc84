/* Opens each argument. While the last is listed but not yet relocated, another thread fails.
 * It calls only the driver, since cuBLAS brings the unwinder with it. */
#include "calls.h"

#include <cuda.h>
#include <dlfcn.h>
#include <semaphore.h>

static sem_t relocating, failed;

/* Lets the other thread fail. Only a pause, as a real driver may need the loader's locks. */
void hold_up_the_loader(void)
{
    sem_post(&relocating);
    usleep(500000);
}

static void await(sem_t *event)
{
    while (sem_wait(event))
        ;
}

/* For a constructor, which holds the loader's lock. */
void await_the_failure(void)
{
    await(&failed);
}

static void allocate_without_a_context(void)
{
    CUdeviceptr memory;
    REQUIRE(cuMemAlloc(&memory, 1) != CUDA_SUCCESS);
}

static void *fail_meanwhile(void *unused)
{
    await(&relocating);
    allocate_without_a_context();
    sem_post(&failed);
    return unused;
}

int main(int count, char **libraries)
{
    pthread_t thread;
    sem_init(&relocating, 0, 0);
    sem_init(&failed, 0, 0);
    alarm(PATIENCE_SECONDS);
    REQUIRE(cuInit(0) == CUDA_SUCCESS);
    start_threads(&thread, 1, fail_meanwhile);
    for (int i = 1; i < count; i++)
        REQUIRE(dlopen(libraries[i], RTLD_NOW));
    join_threads(&thread, 1);
    return 0;
}
