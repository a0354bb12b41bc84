/* The memory of call sites. A record never changes and is never freed, so reading takes no lock.
 * Equal records are stored once. A record's number is the index of its first word, and never 0. */
#pragma once

#include "util/macros.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STORE_WORDS = 1 << 20, STORE_INDEX_BITS = 15, STORE_PROBES = 4 };

/* One struct, so that one register addresses it all. Its pages cost nothing until they are used. */
struct site_store {
    /* Sites that are just a return address, by its low bits. A site's first word is the address. */
    _Atomic uint32_t direct[1 << 16];
    /* A cache of records whose first word is a key. */
    _Atomic uint32_t index[(1 << STORE_INDEX_BITS) + STORE_PROBES];
    uint64_t words[STORE_WORDS];
};

extern HIDDEN struct site_store site_store;

static inline const void *store_record(uintptr_t number)
{
    return &site_store.words[number];
}

/* Keys are indexed by their high bits, which one multiplication mixes well. */
static inline uint64_t store_key(uint64_t key, uint64_t value)
{
    return ((key << 32 | key >> 32) ^ value) * 0x9e3779b97f4a7c15u;
}

/* Returns the record that was published with this key, or NULL. */
static inline const void *store_find(uint64_t key)
{
    _Atomic uint32_t *entry = &site_store.index[key >> (64 - STORE_INDEX_BITS)];
#pragma GCC unroll 4
    for (unsigned probe = 0; probe < STORE_PROBES; probe++) {
        uint32_t number = entry[probe];
        if (!number)
            break;
        if (LIKELY(site_store.words[number] == key))
            return store_record(number);
    }
    return NULL;
}

/* Runs `work` under the store's lock, and keeps errno. It stays on the caller's stack, so `work`
 * keeps large things in static memory. Does nothing in a signal handler that interrupted it. */
void store_update(void (*work)(void *), void *argument);

/* Whether `share` of the store, in percent, is used up. */
bool store_is_past(unsigned share);
enum { SHARE_FOR_ALL = 99, SHARE_FOR_WHOLE_STACKS = 50 };

/* These three are for `work`. `size` is a multiple of 8. Returns 0 if the store is full. */
uint32_t store_add(const void *record, size_t size);
/* Adds a record that starts with its key, in place of any other with that key. */
void store_publish(const void *record, size_t size);
void store_publish_direct(uint32_t site);

/* Empties both caches. The records stay. */
void store_forget(void);
