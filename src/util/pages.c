#include "util/pages.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { PIECES = 32 };

static _Alignas(4096) char reserve[PIECES][RESERVE_PIECE_BYTES];
static atomic_bool taken[PIECES];

void *pages_get(size_t size)
{
    int saved_errno = errno;
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved_errno;
    if (pages != MAP_FAILED)
        return pages;
    for (size_t piece = 0; piece < PIECES && size <= RESERVE_PIECE_BYTES; piece++)
        if (!atomic_exchange(&taken[piece], true))
            return memset(reserve[piece], 0, size);
    return NULL;
}

void pages_free(void *pages, size_t size)
{
    uintptr_t piece = ((uintptr_t)pages - (uintptr_t)reserve) / RESERVE_PIECE_BYTES;
    if (piece < PIECES)
        taken[piece] = false;
    else
        munmap(pages, size);
}
