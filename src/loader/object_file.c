#include "loader/object_file.h"

#include "util/names.h"
#include "util/numbers.h"
#include "util/safe_read.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const unsigned char *in_memory(const struct object *object, const ElfW(Phdr) * segment)
{
    return (const unsigned char *)(object->elf.base + segment->p_vaddr);
}

/* The notes hold the build ID. A note that no PT_LOAD covers is not in memory. */
static bool is_loaded_note(const struct object *object, const ElfW(Phdr) * segment)
{
    return segment->p_type == PT_NOTE && is_readable(in_memory(object, segment), segment->p_filesz);
}

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = hash_mix(hash, ((const unsigned char *)bytes)[i]);
    return hash;
}

uint64_t object_fingerprint(const struct object *object)
{
    uint64_t hash = hash_bytes(0, object->headers, object->header_count * sizeof *object->headers);
    for (unsigned i = 0; i < object->header_count; i++)
        if (is_loaded_note(object, &object->headers[i]))
            hash = hash_bytes(hash, in_memory(object, &object->headers[i]),
                              object->headers[i].p_filesz);
    return hash;
}

static bool file_matches(int file, uint64_t offset, const void *bytes, size_t size)
{
    char block[512];
    for (size_t at = 0, length; at < size; at += length) {
        length = (size_t)least((int64_t)(size - at), sizeof block);
        if (pread(file, block, length, (off_t)(offset + at)) != (ssize_t)length ||
            memcmp(block, (const char *)bytes + at, length) != 0)
            return false;
    }
    return true;
}

/* Compares the file's program headers and notes with those in memory. */
static bool is_same_build(const struct object *object, const char *path)
{
    ElfW(Ehdr) header;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    bool same = pread(file, &header, sizeof header, 0) == sizeof header &&
                file_matches(file, header.e_phoff, object->headers,
                             object->header_count * sizeof *object->headers);
    for (unsigned i = 0; same && i < object->header_count; i++) {
        const ElfW(Phdr) *segment = &object->headers[i];
        if (is_loaded_note(object, segment))
            same = file_matches(file, segment->p_offset, in_memory(object, segment),
                                segment->p_filesz);
    }
    close(file);
    return same;
}

struct mapping {
    uintptr_t start, end;
    const char *path;
};

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
static struct mapping parse_mapping(char *line)
{
    struct mapping mapping = {.start = strtoull(line, &line, 16)};
    mapping.end = strtoull(line + (*line == '-'), &line, 16);
    mapping.path = line + strcspn(line, "/");
    return mapping;
}

enum { LONGEST_MAPS_LINE = PATH_MAX + 128 };

/* `mapping->path` points into `lines`. Avoids stdio, which calls malloc. */
static bool find_mapping(uintptr_t address, char lines[LONGEST_MAPS_LINE], struct mapping *mapping)
{
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    size_t kept = 0;
    bool found = false;
    for (ssize_t got;
         !found && maps >= 0 && (got = read(maps, lines + kept, LONGEST_MAPS_LINE - kept)) > 0;) {
        char *line = lines, *end = lines + kept + got;
        for (char *newline; !found && (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            *mapping = parse_mapping(line);
            found = mapping->start <= address && address < mapping->end;
        }
        kept = (size_t)(end - line);
        if (!found)
            memmove(lines, line, kept);
    }
    if (maps >= 0)
        close(maps);
    return found && *mapping->path;
}

bool object_file(const struct object *object, char path[PATH_MAX])
{
    char lines[LONGEST_MAPS_LINE];
    struct mapping mapping;
    bool mapped = find_mapping(object->start, lines, &mapping);
    bool deleted = mapped && ends_with(mapping.path, " (deleted)");
    if (mapped && !deleted) {
        copy_text(path, PATH_MAX, mapping.path);
        if (is_same_build(object, path))
            return true;
    }
    /* /proc still reaches a deleted file: the executable for any user, and a library for root. */
    if (!*object->path)
        copy_text(path, PATH_MAX, "/proc/self/exe");
    else if (deleted)
        snprintf(path, PATH_MAX, "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR, mapping.start,
                 mapping.end);
    else
        copy_text(path, PATH_MAX, object->path);
    return is_same_build(object, path);
}
