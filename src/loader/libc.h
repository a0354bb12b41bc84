/* The functions of libc that cuwhy interposes, or the next interposer's. */
#pragma once

#include <stdatomic.h>

void *next_definition(_Atomic(void *) *cache, const char *name);

#define NEXT(name)                                           \
    __extension__({                                          \
        static _Atomic(void *) cache;                        \
        (__typeof__(&(name)))next_definition(&cache, #name); \
    })
