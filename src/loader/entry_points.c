#include "loader/entry_points.h"

#include "api/library.h"
#include "loader/prologue.h"
#include "util/names.h"

#include <elf.h>

struct image {
    const uint8_t *bytes;
    size_t size;
    Elf64_Ehdr header;
};

struct section {
    Elf64_Shdr header;
    const uint8_t *bytes;
};

static const uint8_t *part_of(const struct image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->size && size <= image->size - offset ? image->bytes + offset : NULL;
}

/* Anything but a linked 64-bit file is taken to have no sections. */
static struct image open_image(const void *file, size_t size)
{
    struct image image = {file, size, {.e_shnum = 0}};
    Elf64_Ehdr *header = &image.header;
    if (size >= sizeof *header)
        memcpy(header, file, sizeof *header);
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_type == ET_REL ||
        !part_of(&image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        header->e_shnum = 0;
    return image;
}

/* A section that has no bytes in the file is returned empty. */
static struct section section_at(const struct image *image, uint32_t index)
{
    struct section section = {0};
    if (index >= image->header.e_shnum)
        return section;
    memcpy(&section.header, image->bytes + image->header.e_shoff + index * sizeof section.header,
           sizeof section.header);
    section.bytes = part_of(image, section.header.sh_offset, section.header.sh_size);
    return section.bytes && section.header.sh_type != SHT_NOBITS ? section : (struct section){0};
}

static bool item_at(const struct section *section, uint64_t index, void *item, size_t size)
{
    return index < section->header.sh_size / size &&
           memcpy(item, section->bytes + index * size, size);
}

struct symbols {
    struct section table, strings;
};

static struct symbols symbols_of_type(const struct image *image, uint32_t type)
{
    for (uint32_t i = 0; i < image->header.e_shnum; i++) {
        struct section table = section_at(image, i);
        if (table.header.sh_type != type)
            continue;
        struct section strings = section_at(image, table.header.sh_link);
        if (strings.header.sh_size && !strings.bytes[strings.header.sh_size - 1])
            return (struct symbols){table, strings};
    }
    return (struct symbols){0};
}

static const struct function *function_defined(const struct symbols *symbols, Elf64_Sym symbol)
{
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
        symbol.st_name >= symbols->strings.header.sh_size)
        return NULL;
    const char *name = (const char *)symbols->strings.bytes + symbol.st_name;
    const struct function *function = name[0] == 'c' && name[1] == 'u' ? function_find(name) : NULL;
    return function && library_of(function)->static_marker ? function : NULL;
}

static struct entry_point entry_of(const struct image *image, const struct function *function,
                                   Elf64_Sym symbol)
{
    struct entry_point entry = {.function = function, .address = symbol.st_value};
    struct section text = section_at(image, symbol.st_shndx);
    uint64_t offset = symbol.st_value - text.header.sh_addr;
    /* The jump is written with one store of 8 aligned bytes. */
    if (image->header.e_machine == EM_X86_64 && text.header.sh_flags & SHF_EXECINSTR &&
        offset < text.header.sh_size && symbol.st_size <= text.header.sh_size - offset &&
        symbol.st_value % sizeof(uint64_t) == 0) {
        entry.code = text.bytes + offset;
        entry.prologue = prologue_length(entry.code, symbol.st_size);
    }
    return entry;
}

static void visit_table(const struct image *image, uint32_t type,
                        void (*visit)(const struct entry_point *, void *), void *context)
{
    struct symbols symbols = symbols_of_type(image, type);
    Elf64_Sym symbol;
    for (uint64_t i = 0; item_at(&symbols.table, i, &symbol, sizeof symbol); i++) {
        const struct function *function = function_defined(&symbols, symbol);
        if (function) {
            struct entry_point entry = entry_of(image, function, symbol);
            visit(&entry, context);
        }
    }
}

void entry_points_visit(const void *file, size_t size,
                        void (*visit)(const struct entry_point *, void *), void *context)
{
    struct image image = open_image(file, size);
    visit_table(&image, SHT_SYMTAB, visit, context);
}

static bool has_got_entry_for_own_routine(const struct image *image)
{
    /* A linker writes two such sections. The limit keeps a crafted file from costing more. */
    unsigned tables_left = 4;
    struct symbols symbols = symbols_of_type(image, SHT_DYNSYM);
    for (uint32_t i = 0; i < image->header.e_shnum && tables_left; i++) {
        struct section table = section_at(image, i);
        if (table.header.sh_type != SHT_RELA || !(table.header.sh_flags & SHF_ALLOC))
            continue;
        tables_left--;
        Elf64_Rela relocation;
        Elf64_Sym symbol;
        for (uint64_t j = 0; item_at(&table, j, &relocation, sizeof relocation); j++) {
            const struct function *function =
                item_at(&symbols.table, ELF64_R_SYM(relocation.r_info), &symbol, sizeof symbol)
                    ? function_defined(&symbols, symbol)
                    : NULL;
            if (function && role_uses_gpu(function->role))
                return true;
        }
    }
    return false;
}

struct tally {
    bool has_marker, has_version_query;
    struct static_survey survey;
};

static void look_for_marker(const struct entry_point *entry, void *context)
{
    struct tally *tally = context;
    const struct library_descriptor *library = library_of(entry->function);
    tally->has_marker |= equal(function_name(entry->function), library->static_marker);
    tally->has_version_query |= equal(function_name(entry->function), library->version_function);
    tally->survey.has_marker = tally->has_marker && tally->has_version_query;
}

/* Seeing a handle's GEMMs but not its new stream, or its end, would make cuwhy's records wrong. So
 * one such function that cannot be patched rules out all. */
static void judge_entry(const struct entry_point *entry, void *context)
{
    struct static_survey *survey = &((struct tally *)context)->survey;
    look_for_marker(entry, context);
    survey->entry_count++;
    if (!entry->function->handle_type || entry->function->role == ROLE_OTHER)
        return;
    if (!entry->prologue)
        survey->calls = CALLS_UNPATCHABLE;
    else if (survey->calls == CALLS_UNNAMED)
        survey->calls = CALLS_PATCHABLE;
}

struct static_survey entry_points_survey(const void *file, size_t size)
{
    struct image image = open_image(file, size);
    struct tally tally = {0};
    visit_table(&image, SHT_DYNSYM, look_for_marker, &tally);
    if (tally.survey.has_marker && has_got_entry_for_own_routine(&image))
        tally.survey.calls = CALLS_THROUGH_PLT;
    else
        visit_table(&image, SHT_SYMTAB, judge_entry, &tally);
    return tally.survey;
}
