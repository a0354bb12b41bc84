#include "stack/python_memory.h"

#include "util/safe_read.h"

void python_memory_open(struct python_memory *memory, bool guarded)
{
    memory->guarded = guarded;
    memory->failed = false;
    memory->blocks_read = 0;
}

static const char *block_at(struct python_memory *memory, const char *start)
{
    for (unsigned i = 0; i < PYTHON_BLOCK_COUNT && i < memory->blocks_read; i++)
        if (memory->starts[i] == start)
            return memory->blocks[i];
    unsigned oldest = memory->blocks_read++ % PYTHON_BLOCK_COUNT;
    memory->starts[oldest] = start;
    return safe_read(memory->blocks[oldest], start, PYTHON_BLOCK_SIZE) ? memory->blocks[oldest]
                                                                       : NULL;
}

void python_read_guarded(struct python_memory *memory, void *to, const char *from, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t skipped = (uintptr_t)(from + done) % PYTHON_BLOCK_SIZE;
        size_t length = PYTHON_BLOCK_SIZE - skipped;
        const char *block = memory->failed ? NULL : block_at(memory, from + done - skipped);
        if (!block) {
            memory->failed = true;
            memset(to, 0, size);
            return;
        }
        length = length < size - done ? length : size - done;
        memcpy((char *)to + done, block + skipped, length);
        done += length;
    }
}
