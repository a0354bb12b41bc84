#pragma once

#include <stdint.h>

static inline uint64_t processor_time(void)
{
#ifdef __aarch64__
    uint64_t now;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(now));
    return now;
#else
    return __builtin_ia32_rdtsc();
#endif
}
