// The driver's one lock, and the list of live handles.
#include "driver.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct handle *live;

// The thread that held the lock does not exist in the child.
static void renew_lock(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
    pthread_atfork(NULL, NULL, renew_lock);
}

int lock_driver(void)
{
    return pthread_mutex_lock(&lock);
}

void unlock_driver(int *held)
{
    (void)held;
    pthread_mutex_unlock(&lock);
}

void *new_handle(enum kind kind, size_t size)
{
    struct handle *handle = calloc(1, size);
    if (!handle)
        return NULL;
    *handle = (struct handle){NULL, live, kind, current_context()};
    live = handle;
    return handle;
}

bool is_handle(const void *object, enum kind kind)
{
    for (const struct handle *handle = live; handle; handle = handle->next)
        if (handle == object)
            return handle->kind == kind;
    return false;
}

void *find_handle_made_in(CUcontext context, enum kind kind)
{
    struct handle *handle = live;
    while (handle && (handle->made_in != context || handle->kind != kind))
        handle = handle->next;
    return handle;
}

void free_handle(void *object)
{
    for (struct handle **link = &live; *link; link = &(*link)->next) {
        if (*link == object) {
            *link = (*link)->next;
            free(object);
            return;
        }
    }
}
