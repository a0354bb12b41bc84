#include "devcode/jit_work.h"

#include "devcode/fatbin_format.h"
#include "devcode/jit_cache.h"
#include "devcode/ptx_image.h"
#include "loader/objects.h"
#include "util/safe_read.h"

#include <inttypes.h>

static bool is_ptx_for(const struct fatbin_entry *entry, int sm)
{
    return entry->kind == ENTRY_PTX && target_fit(fatbin_target_of(entry), sm) == CODE_FIT_JIT;
}

uint64_t jit_bytes_of_fatbin(image_reader *read, const void *source, int sm)
{
    struct targets targets = {0};
    struct fatbin_header header;
    struct fatbin_entry entry, latest = {0};
    /* This also checks that the entries lie inside the fatbin, and bounds their number. */
    uint64_t end = fatbin_targets(read, source, &targets, NULL);
    if (!end || targets_fit(&targets, sm) != CODE_FIT_JIT ||
        !read(source, 0, &header, sizeof header))
        return 0;
    for (uint64_t at = header.header_size;
         at < end && fatbin_read_entry(read, source, at, end, &entry);
         at += entry.header_size + entry.payload_size)
        if (is_ptx_for(&entry, sm) && entry.sm >= latest.sm)
            latest = entry;
    /* A damaged entry may claim any size. */
    uint64_t bytes = latest.compressed_size ? latest.expanded_size : latest.payload_size;
    return bytes <= UINT32_MAX ? bytes : 0;
}

struct scan {
    int sm;
    const struct jit_cache *cache;
    uint64_t bytes;
};

static void add_wrapped(const void *address, struct scan *scan)
{
    struct fatbin_wrapper wrapper;
    if (!safe_read(&wrapper, address, sizeof wrapper))
        return;
    uint64_t bytes = jit_bytes_of_fatbin(read_image_in_memory, wrapper.fatbin, scan->sm);
    scan->bytes += jit_cache_has(scan->cache, bytes) ? 0 : bytes;
}

static void scan_range(uintptr_t start, uintptr_t end, struct scan *scan)
{
    uint64_t page[4096 / sizeof(uint64_t)];
    for (uintptr_t at = start & -sizeof page; at < end; at += sizeof page) {
        bool readable = safe_read(page, (const void *)at, sizeof page);
        for (size_t i = 0; readable && i < COUNT(page); i++)
            if ((uint32_t)page[i] == FATBIN_WRAPPER_MAGIC)
                add_wrapped((const uint64_t *)at + i, scan);
    }
}

static uint64_t bytes_not_in(const struct jit_cache *cache, const struct object *object, int sm)
{
    struct scan scan = {sm, cache, 0};
    for (unsigned i = 0; i < object->header_count; i++) {
        const ElfW(Phdr) *segment = &object->headers[i];
        uintptr_t start = object->elf.base + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            scan_range(start, start + segment->p_filesz, &scan);
    }
    return scan.bytes;
}

void jit_work_of_object(const void *address, int sm, struct jit_work *work)
{
    /* Driver 580 needs nearly twice the size of the PTX. This leaves room for another format. */
    enum { MOST_PTX_PER_CACHED_BYTE = 4 };
    struct object object;
    struct jit_cache cache = {0};
    *work = (struct jit_work){0};
    if (!object_at(address, &object) || bytes_not_in(&cache, &object, sm) < LONG_JIT_BYTES)
        return;
    jit_cache_read(sm, &cache);
    work->bytes = bytes_not_in(&cache, &object, sm);
    work->cache_is_off = cache.is_off;
    work->is_long = work->bytes >= LONG_JIT_BYTES &&
                    cache.unread_bytes < work->bytes / MOST_PTX_PER_CACHED_BYTE;
    jit_cache_free(&cache);
}

/* Driver 580 took 4 to 6 seconds for each MB of the PTX in faiss's wheel. */
struct phrase jit_duration(uint64_t bytes)
{
    enum { BYTES_PER_MINUTE = 12 * 1000 * 1000 };
    uint64_t minutes = (bytes + BYTES_PER_MINUTE / 2) / BYTES_PER_MINUTE;
    return minutes < 2 ? phrase("about a minute") : phrase("about %" PRIu64 " minutes", minutes);
}
