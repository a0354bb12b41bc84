#include "state/markers.h"

#include "loader/driver.h"
#include "util/lock.h"
#include "util/pages.h"

enum { MOST_MARKERS = 1 << 17 };

struct captured_work {
    struct work work;
    volatile uint32_t *flag;
};

/* The memory is cuwhy's, and is only registered with the driver, so it outlives any context. */
static struct {
    uint32_t words[MOST_MARKERS];
    struct captured_work captured[MOST_MARKERS];
} * markers;

static struct lock lock;
static size_t words_used, captured_count;

static volatile uint32_t *new_word(struct captured_work **captured)
{
    lock_take(&lock);
    if (!markers)
        markers = pages_get(sizeof *markers);
    volatile uint32_t *word =
        markers && words_used < MOST_MARKERS ? &markers->words[words_used++] : NULL;
    if (word && captured)
        (*captured = &markers->captured[captured_count++])->flag = word;
    lock_release(&lock);
    return word;
}

/* 0 where the current context cannot reach it. */
static CUdeviceptr on_device(volatile uint32_t *word)
{
    CUdeviceptr address = 0;
    if (word && DRIVER(cuMemHostGetDevicePointer, &address, (void *)word, 0) != CUDA_SUCCESS) {
        DRIVER(cuMemHostRegister, markers->words, sizeof markers->words,
               CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
        DRIVER(cuMemHostGetDevicePointer, &address, (void *)word, 0);
    }
    return address;
}

void marker_follow_work(struct work_queue *queue, void *stream)
{
    if (!queue->marker)
        queue->marker = new_word(NULL);
    CUdeviceptr address = on_device(queue->marker);
    CUresult result = address
                          ? DRIVER(cuStreamWriteValue32, stream, address, (uint32_t)queue->count, 0)
                          : CUDA_ERROR_NOT_SUPPORTED;
    /* Without this marker, finished work would look as if it were running. */
    if (result != CUDA_SUCCESS)
        queue->first_unmarked = queue->first_unmarked ? queue->first_unmarked : queue->count;
}

/* Memset nodes, since those may be in any graph, even in the body of a conditional node. */
struct captured_work *marker_before_captured(void *stream)
{
    struct captured_work *captured = NULL;
    CUdeviceptr address = on_device(new_word(&captured));
    return address && DRIVER(cuMemsetD32Async, address, 1, 1, stream) == CUDA_SUCCESS ? captured
                                                                                      : NULL;
}

void marker_after_captured(struct captured_work *captured, void *stream, const struct work *work)
{
    captured->work = *work;
    DRIVER(cuMemsetD32Async, on_device(captured->flag), 0, 1, stream);
}

size_t markers_running_in_graphs(struct work *running, size_t room)
{
    size_t count = 0;
    lock_take(&lock);
    for (size_t i = 0; i < captured_count && count < room; i++)
        if (*markers->captured[i].flag && markers->captured[i].work.function)
            running[count++] = markers->captured[i].work;
    lock_release(&lock);
    return count;
}
