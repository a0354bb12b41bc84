/* The folder in which the driver keeps what it has compiled from PTX. Its format is not documented,
 * so cuwhy checks that each file is as expected, and only measures those that are not. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct jit_cache {
    bool is_off;
    uint64_t unread_bytes; /* of files that may hold anything */
    size_t count;
    uint64_t *key_sizes; /* of the entries for this GPU */
};

void jit_cache_read(int sm, struct jit_cache *cache);
void jit_cache_free(struct jit_cache *cache);

/* Whether it has an entry for PTX of this size. */
bool jit_cache_has(const struct jit_cache *cache, uint64_t ptx_bytes);
