#include "stack/site_store.h"

#include "util/lock.h"
#include "util/numbers.h"
#include "util/signals.h"

#include <errno.h>
#include <string.h>

struct site_store site_store;

static struct lock lock;
static _Atomic uint32_t used;
static atomic_bool any_published, any_direct;

/* Records by their contents. The word before a record has its size and the next in its bucket. */
static _Atomic uint32_t buckets[1 << 13];

struct update {
    action *work;
    void *argument;
};

/* Every change becomes visible by one store, so an abandoned lock leaves nothing to mend. */
static void run_locked(void *argument)
{
    const struct update *update = argument;
    lock_take(&lock);
    update->work(update->argument);
    lock_release(&lock);
}

void store_update(void (*work)(void *), void *argument)
{
    int saved_errno = errno;
    if (!lock_is_mine(&lock))
        with_cleanup(run_locked, NULL, &(struct update){work, argument});
    errno = saved_errno;
}

bool store_is_past(unsigned share)
{
    return used > STORE_WORDS / 100 * share;
}

uint32_t store_add(const void *record, size_t size)
{
    uint64_t hash = 0, *words = site_store.words;
    for (size_t at = 0; at < size; at += sizeof *words) {
        uint64_t word;
        memcpy(&word, (const char *)record + at, sizeof word);
        hash = hash_mix(hash, word);
    }
    _Atomic uint32_t *bucket = &buckets[hash % COUNT(buckets)];
    for (uint32_t number = *bucket; number; number = (uint32_t)words[number - 1])
        if (words[number - 1] >> 32 == size && memcmp(words + number, record, size) == 0)
            return number;

    /* Word 0 stays 0, which is no return address: an empty entry of `direct` leads there. */
    uint32_t number = used + 2;
    if (number + size / sizeof *words > STORE_WORDS)
        return 0;
    used += size / sizeof *words + 1;
    words[number - 1] = (uint64_t)size << 32 | *bucket;
    memcpy(words + number, record, size);
    *bucket = number;
    return number;
}

void store_publish(const void *record, size_t size)
{
    uint32_t number = store_add(record, size);
    if (!number)
        return;
    uint64_t key = site_store.words[number];
    _Atomic uint32_t *entries = &site_store.index[key >> (64 - STORE_INDEX_BITS)];
    unsigned probe = 0;
    while (probe < STORE_PROBES && entries[probe] && site_store.words[entries[probe]] != key)
        probe++;
    static unsigned evictions;
    any_published = true;
    entries[probe < STORE_PROBES ? probe : evictions++ % STORE_PROBES] = number;
}

/* The first site keeps an entry. Another with the same low bits is found through the index. */
void store_publish_direct(uint32_t site)
{
    any_direct = true;
    atomic_compare_exchange_strong(&site_store.direct[(uint16_t)site_store.words[site]],
                                   &(uint32_t){0}, site);
}

/* Writes only to pages that are in use already. */
static void clear(_Atomic uint32_t *entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (entries[i])
            entries[i] = 0;
}

void store_forget(void)
{
    if (any_published)
        clear(site_store.index, COUNT(site_store.index));
    if (any_direct)
        clear(site_store.direct, COUNT(site_store.direct));
}
