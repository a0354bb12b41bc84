#include "loader/embedded.h"

#include <string.h>

/* What the logger of cuBLAS 10 to 13 prints for a bad enum, whether stripped or not.
 * It is kept in two halves, or cuwhy would find it in itself. */
static const char marker_head[] = "INVALID cublasSideMode_t", marker_tail[] = " TYPE";

bool holds_cublas(const void *bytes, size_t size)
{
    const size_t head = sizeof marker_head - 1, tail = sizeof marker_tail - 1;
    for (const char *at = bytes; size >= head + tail;) {
        const char *found = memmem(at, size - tail, marker_head, head);
        if (!found)
            return false;
        if (memcmp(found + head, marker_tail, tail) == 0)
            return true;
        size -= (size_t)(found - at) + head;
        at = found + head;
    }
    return false;
}
