/* How much PTX the driver must compile before a program can go on. Runtimes before CUDA 12 load all
 * their fatbins at the first call, so a large library stands still for minutes, in silence. */
#pragma once

#include "devcode/fatbin.h"

/* About a minute's work. Less than this is not worth a word. */
enum { LONG_JIT_BYTES = 16 << 20 };

struct jit_work {
    uint64_t bytes; /* of PTX text that was not found in the driver's cache */
    bool is_long;   /* that is at least LONG_JIT_BYTES, and the cache could be read */
    bool cache_is_off;
};

/* The size of the PTX that the driver would choose in the fatbin at the start of `source`. 0 if
 * there is machine code for the GPU, or no PTX. */
uint64_t jit_bytes_of_fatbin(image_reader *read, const void *source, int sm);

/* Of the loaded object that contains `address`. */
void jit_work_of_object(const void *address, int sm, struct jit_work *work);

/* "about 10 minutes" */
struct phrase jit_duration(uint64_t bytes);
