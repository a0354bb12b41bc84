/* NEXT(name) is dlsym(RTLD_NEXT, name) without calling dlsym, which cuwhy itself interposes. */
#pragma once

#include <stdatomic.h>

void *next_definition(_Atomic(void *) *cache, const char *name);

#define NEXT(name)                                           \
    __extension__({                                          \
        static _Atomic(void *) cache;                        \
        (__typeof__(&(name)))next_definition(&cache, #name); \
    })
