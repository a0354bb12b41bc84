#include "devcode/fatbin.h"

#include "devcode/fatbin_format.h"
#include "util/numbers.h"

#include <elf.h>
#include <string.h>

enum { CUBIN_FIRST_NEW_ABI = 8, CUBIN_OLD_ARCH_SPECIFIC = 0x800, CUBIN_NEW_ARCH_SPECIFIC = 0x8 };
enum {
    SECTION_COMPATIBILITY = SHT_LOPROC + 0x86,
    ATTRIBUTE_SIZED = 4,
    ATTRIBUTE_ARCH_SPECIFIC = 9
};
/* A cubin with a kernel is larger than these. From sm_100 on, every cubin has more sections. */
enum { LARGEST_EMPTY_CUBIN = 2048, LARGEST_EMPTY_CUBIN_FROM_SM_100 = 3072 };
/* Limits far above what a compiler writes. They bound the parse: an image in memory has no size. */
enum {
    PTX_HEADER_LIMIT = 2048,

    MOST_ATTRIBUTE_BYTES = 4096,
    LATEST_SM = 9999
};

/* `nvcc --concat` compresses several entries as one. This follows that entry's header. */
struct concat_index {
    uint32_t count, size;
};

/* One for each member of the index, followed by its name and its options. */
struct concat_member {
    uint16_t kind, version;
    uint32_t offset, size, reserved[2], options_offset, code_version, sm, name_offset, name_size;
    uint64_t flags, unused[2];
};

struct contents {
    struct targets targets;
    unsigned entries;
    bool has_cubin, has_code;
};

struct cubin_attribute {
    uint8_t format, name;
    uint16_t value; /* for ATTRIBUTE_SIZED, how many bytes follow */
};

static bool read_section(image_reader *read, const void *source, uint64_t cubin,
                         const Elf64_Ehdr *header, unsigned index, Elf64_Shdr *section)
{
    return read(source, cubin + header->e_shoff + index * sizeof *section, section,
                sizeof *section);
}

static bool cubin_is_empty(image_reader *read, const void *source, uint64_t cubin,
                           const struct fatbin_entry *entry)
{
    uint64_t largest = entry->sm < 100 ? LARGEST_EMPTY_CUBIN : LARGEST_EMPTY_CUBIN_FROM_SM_100;
    if (entry->compressed_size)
        return entry->expanded_size && entry->expanded_size <= largest;
    Elf64_Ehdr header;
    if (!read(source, cubin, &header, sizeof header) || header.e_machine != EM_CUDA ||
        header.e_shnum * sizeof(Elf64_Shdr) > entry->payload_size)
        return false;
    for (unsigned i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        if (!read_section(read, source, cubin, &header, i, &section) ||
            section.sh_flags & SHF_EXECINSTR)
            return false;
    }
    return header.e_shnum > 0;
}

static enum code_kind kind_of(const struct fatbin_entry *entry)
{
    return entry->kind == ENTRY_CUBIN     ? CODE_CUBIN
           : entry->kind == ENTRY_PTX     ? CODE_PTX
           : entry->kind == ENTRY_TILE_IR ? CODE_TILE_IR
           : entry->kind == ENTRY_LTO_IR  ? CODE_LTO_IR
                                          : CODE_UNKNOWN;
}

struct target fatbin_target_of(const struct fatbin_entry *entry)
{
    struct target target = {.kind = kind_of(entry)};
    if (target.kind == CODE_UNKNOWN)
        return target;
    target.sm = (uint16_t)entry->sm;
    if (entry->flags & (ENTRY_ARCH_SPECIFIC | ENTRY_FAMILY_SPECIFIC))
        target.suffix = entry->flags & ENTRY_ARCH_SPECIFIC ? 'a' : 'f';
    return target;
}

/* Returns false for an invalid architecture, or if the list of targets is full. */
static bool add_entry(image_reader *read, const void *source, uint64_t at,
                      const struct fatbin_entry *entry, struct contents *contents)
{
    struct target target = fatbin_target_of(entry);
    if (target.kind == CODE_CUBIN && !contents->has_code) {
        contents->has_cubin = true;
        contents->has_code = !cubin_is_empty(read, source, at + entry->header_size, entry);
    }
    contents->has_code |= target.kind == CODE_UNKNOWN;
    return (target.kind == CODE_UNKNOWN || entry->sm <= LATEST_SM) &&
           targets_add(&contents->targets, target);
}

/* A member's header has no size field. It ends after its last string's NUL, padded to 8 bytes. */
static bool read_member(image_reader *read, const void *source, uint64_t *at,
                        struct fatbin_entry *entry)
{
    struct concat_member member;
    struct {
        uint32_t offset, size;
    } options = {0};
    if (!read(source, *at, &member, sizeof member) ||
        (member.options_offset &&
         !read(source, *at + member.options_offset, &options, sizeof options)))
        return false;
    int64_t strings_end =
        most(sum(member.name_offset, member.name_size), sum(options.offset, options.size));
    *at += (uint64_t)most(sizeof member, round_up(strings_end + 1, 8));
    *entry = (struct fatbin_entry){.kind = member.kind,
                                   .sm = member.sm,
                                   .flags = member.flags,
                                   .compressed_size = 1, /* its real compressed size is unknown */
                                   .expanded_size = member.size};
    return true;
}

/* Adds nothing unless the members fill the index exactly, which shows that they were read right. */
static bool add_members(image_reader *read, const void *source, uint64_t at,
                        const struct fatbin_entry *entry, struct contents *contents)
{
    struct concat_index index;
    at += sizeof *entry;
    if (!read(source, at, &index, sizeof index) || index.size > entry->header_size - sizeof *entry)
        return false;
    struct targets before = contents->targets;
    uint64_t end = at + index.size;
    for (at += sizeof index; index.count && at < end; index.count--) {
        struct fatbin_entry member;
        if (++contents->entries > MOST_ENTRIES || !read_member(read, source, &at, &member) ||
            !add_entry(read, source, 0, &member, contents))
            break;
    }
    if (!index.count && at == end)
        return true;
    contents->targets = before;
    return false;
}

bool fatbin_read_entry(image_reader *read, const void *source, uint64_t at, uint64_t end,
                       struct fatbin_entry *entry)
{
    return read(source, at, entry, sizeof *entry) && entry->header_size >= sizeof *entry &&
           entry->header_size <= end - at && entry->payload_size <= end - at - entry->header_size;
}

static bool add_entries(image_reader *read, const void *source, uint64_t at, uint64_t end,
                        struct contents *contents)
{
    for (struct fatbin_entry entry; at < end; at += entry.header_size + entry.payload_size) {
        if (++contents->entries > MOST_ENTRIES || !fatbin_read_entry(read, source, at, end, &entry))
            return false;
        if (entry.kind == ENTRY_CONCAT && add_members(read, source, at, &entry, contents))
            continue;
        if (!add_entry(read, source, at, &entry, contents))
            return false;
    }
    return true;
}

uint64_t fatbin_targets(image_reader *read, const void *source, struct targets *targets,
                        bool *empty)
{
    struct fatbin_header header;
    if (!read(source, 0, &header, sizeof header) || header.magic != FATBIN_MAGIC ||
        header.header_size < sizeof header || header.entries_size > INT64_MAX)
        return 0;
    uint64_t at = header.header_size, end = at + header.entries_size;
    /* Work on a copy: after an error, a partial list would wrongly say that other GPUs have no
     * code. Setting has_code skips the search of cubins if the caller did not ask for `empty`. */
    struct contents found = {.targets = *targets, .has_code = !empty};
    if (!add_entries(read, source, at, end, &found))
        return 0;
    if (empty)
        *empty = !found.entries || (found.has_cubin && !found.has_code);
    *targets = found.targets;
    return end;
}

/* Whether a cubin is architecture-specific (sm_90a). CUDA 13 moved this from e_flags to a
 * section. */
static bool has_arch_attribute(image_reader *read, const void *source, const Elf64_Ehdr *header)
{
    Elf64_Shdr section = {0};
    for (unsigned i = 0; section.sh_type != SECTION_COMPATIBILITY; i++)
        if (i == header->e_shnum || !read_section(read, source, 0, header, i, &section))
            return false;
    struct cubin_attribute attribute;
    for (uint64_t at = 0; at < section.sh_size && at < MOST_ATTRIBUTE_BYTES;
         at += sizeof attribute) {
        if (!read(source, section.sh_offset + at, &attribute, sizeof attribute))
            return false;
        if (attribute.name == ATTRIBUTE_ARCH_SPECIFIC)
            return attribute.value;
        if (attribute.format == ATTRIBUTE_SIZED)
            at += attribute.value;
    }
    return false;
}

static bool read_cubin(image_reader *read, const void *source, struct targets *targets)
{
    Elf64_Ehdr header;
    if (!read(source, 0, &header, sizeof header) || header.e_machine != EM_CUDA)
        return false;
    bool old = header.e_ident[EI_ABIVERSION] < CUBIN_FIRST_NEW_ABI;
    struct target target = {.sm = (old ? header.e_flags : header.e_flags >> 8) & 0xff};
    if (header.e_flags & (old ? CUBIN_OLD_ARCH_SPECIFIC : CUBIN_NEW_ARCH_SPECIFIC) ||
        (!old && has_arch_attribute(read, source, &header)))
        target.suffix = 'a';
    return targets_add(targets, target);
}

static bool read_ptx(image_reader *read, const void *source, struct targets *targets)
{
    enum { STEP = 16 }; /* small, since short text may end just before unreadable memory */
    char text[PTX_HEADER_LIMIT + 1] = "";
    for (size_t at = 0; at < PTX_HEADER_LIMIT && strlen(text) == at; at += STEP)
        if (!read(source, at, text + at, STEP))
            break;
    const char *directive = strstr(text, ".target");
    const char *name = directive ? strstr(directive, "sm_") : NULL;
    if (!name)
        return false;
    name += strlen("sm_");
    int64_t sm = take_decimal(&name);
    struct target target = {.sm = (uint16_t)sm, .kind = CODE_PTX};
    if (*name == 'a' || *name == 'f')
        target.suffix = *name;
    return sm >= 0 && sm <= LATEST_SM && targets_add(targets, target);
}

uint64_t image_targets(image_reader *read, const void *source, struct targets *targets)
{
    uint32_t magic;
    if (!read(source, 0, &magic, sizeof magic))
        return 0;
    if (magic == FATBIN_MAGIC)
        return fatbin_targets(read, source, targets, NULL);
    if (memcmp(&magic, ELFMAG, SELFMAG) == 0)
        return read_cubin(read, source, targets);
    return read_ptx(read, source, targets);
}
