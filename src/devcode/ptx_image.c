#include "devcode/ptx_image.h"

#include "devcode/decompress.h"
#include "devcode/fatbin_format.h"
#include "util/safe_read.h"

#include <elf.h>
#include <stdlib.h>

enum { LARGEST_TEXT = 256 << 20 };

#define DAMAGED \
    "its PTX cannot be decompressed, or is over 256 MiB; build it with --compress-mode=none"

bool read_image_in_memory(const void *image, uint64_t offset, void *to, size_t size)
{
    return safe_read(to, bytes_past(image, offset), size);
}

static uint32_t magic_of(image_reader *read, const void *source)
{
    uint32_t magic = 0;
    read(source, 0, &magic, sizeof magic);
    return magic;
}

bool is_fatbin_wrapper(const void *image)
{
    return magic_of(read_image_in_memory, image) == FATBIN_WRAPPER_MAGIC;
}

/* Up to its NUL, or the end of its file. A piece never crosses into a page that may be unreadable.
 */
static size_t text_length(image_reader *read, const void *source)
{
    char piece[256];
    size_t length = 0, size = sizeof piece;
    while (length < LARGEST_TEXT) {
        if (read(source, length, piece, size)) {
            length += strnlen(piece, size);
            if (strnlen(piece, size) < size)
                return length;
        } else if (!(size /= 2)) {
            return length;
        }
    }
    return 0;
}

size_t ptx_image_bytes(image_reader *read, const void *source)
{
    struct targets targets = {0};
    uint64_t size = image_targets(read, source, &targets);
    bool has_ptx = false;
    for (unsigned i = 0; i < targets.count; i++)
        has_ptx |= targets.list[i].kind == CODE_PTX;
    if (!has_ptx || size > LARGEST_TEXT)
        return 0;
    return magic_of(read, source) == FATBIN_MAGIC ? size : text_length(read, source);
}

static bool decompress(const struct fatbin_entry *entry, const char *packed, char *text)
{
    return (entry->flags & ENTRY_ZSTD ? decompress_zstd : decompress_lz4)(
        packed, entry->compressed_size, text, entry->expanded_size);
}

/* From malloc, and terminated. */
static char *read_bytes(const void *from, uint64_t size)
{
    char *bytes = size <= LARGEST_TEXT ? calloc(1, size + 1) : NULL;
    if (bytes && safe_read(bytes, from, size))
        return bytes;
    free(bytes);
    return NULL;
}

static char *read_text(const void *payload, const struct fatbin_entry *entry)
{
    if (!(entry->flags & (ENTRY_LZ4 | ENTRY_ZSTD)))
        return read_bytes(payload, entry->payload_size);
    bool sizes_fit =
        entry->compressed_size <= entry->payload_size && entry->expanded_size <= LARGEST_TEXT;
    char *packed = sizes_fit ? read_bytes(payload, entry->compressed_size) : NULL;
    char *text = packed ? calloc(1, entry->expanded_size + 1) : NULL;
    if (text && !decompress(entry, packed, text)) {
        free(text);
        text = NULL;
    }
    free(packed);
    return text;
}

struct visit {
    int sm, gpu;
    ptx_visitor *visitor;
    void *context;
    const char *problem;
};

static bool visit_text(struct visit *visit, char *text)
{
    visit->problem = text ? NULL : DAMAGED;
    bool goes_on = text && visit->visitor(text, visit->context);
    free(text);
    return goes_on;
}

static bool visit_fatbin(struct visit *visit, const void *fatbin)
{
    struct fatbin_header header;
    struct fatbin_entry entry, best = {0};
    const void *payload = NULL;
    if (!safe_read(&header, fatbin, sizeof header) || header.magic != FATBIN_MAGIC ||
        header.entries_size > INT64_MAX)
        return visit_text(visit, NULL);
    uint64_t at = header.header_size, end = at + header.entries_size;
    for (unsigned count = 0; at < end; at += entry.header_size + entry.payload_size) {
        if (++count > MOST_ENTRIES ||
            !fatbin_read_entry(read_image_in_memory, fatbin, at, end, &entry))
            return visit_text(visit, NULL);
        struct target target = fatbin_target_of(&entry);
        if (entry.kind == ENTRY_CONCAT)
            visit->problem = "its PTX is packed by nvcc's --concat; build it without that";
        /* As the driver does, it prefers code for this GPU alone, as for sm_90a. */
        if (target.kind == CODE_PTX && target.sm == visit->sm && target_fit(target, visit->gpu) &&
            (!payload || target.suffix)) {
            best = entry;
            payload = bytes_past(fatbin, at + entry.header_size);
        }
    }
    return !payload || visit_text(visit, read_text(payload, &best));
}

/* The device linker writes no PTX, but the wrapper lists the fatbins that it was given. */
static void visit_wrapper(struct visit *visit, const void *image)
{
    struct fatbin_wrapper wrapper = {0};
    const void *fatbin;
    safe_read(&wrapper, image, sizeof wrapper);
    if (wrapper.version != WRAPPER_OF_LINKED_CODE) {
        visit_fatbin(visit, wrapper.fatbin);
        return;
    }
    for (unsigned i = 0; i < MOST_RELOCATABLE_FATBINS; i++)
        if (!read_image_in_memory(wrapper.relocatable, i * sizeof fatbin, &fatbin, sizeof fatbin) ||
            !fatbin || !visit_fatbin(visit, fatbin))
            return;
}

const char *ptx_image_visit(const void *image, int sm, int gpu, ptx_visitor *visitor, void *context)
{
    struct visit visit = {sm, gpu, visitor, context, NULL};
    uint32_t magic = magic_of(read_image_in_memory, image);
    if (magic == FATBIN_WRAPPER_MAGIC)
        visit_wrapper(&visit, image);
    else if (magic == FATBIN_MAGIC)
        visit_fatbin(&visit, image);
    else if (memcmp(&magic, ELFMAG, SELFMAG) != 0)
        visit_text(&visit, read_bytes(image, text_length(read_image_in_memory, image)));
    return visit.problem;
}
