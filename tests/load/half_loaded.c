/* Opens each argument. While the last is listed but not yet relocated, another thread fails. */
#include "calls.h"

#include <dlfcn.h>
#include <semaphore.h>

static sem_t relocating;

/* For slow_to_relocate.so. It cannot wait for the failure, which may wait for the loader. */
void hold_up_the_loader(void)
{
    sem_post(&relocating);
    usleep(500000);
}

static void *fail_meanwhile(void *unused)
{
    while (sem_wait(&relocating))
        ;
    fail();
    return unused;
}

int main(int count, char **libraries)
{
    pthread_t thread;
    sem_init(&relocating, 0, 0);
    succeed();
    start_threads(&thread, 1, fail_meanwhile);
    for (int i = 1; i < count; i++)
        REQUIRE(dlopen(libraries[i], RTLD_NOW));
    join_threads(&thread, 1);
    return 0;
}
