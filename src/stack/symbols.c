#include "stack/symbols.h"

#include "loader/object_file.h"
#include "loader/objects.h"
#include "stack/demangle.h"
#include "util/lock.h"
#include "util/names.h"
#include "util/numbers.h"
#include "util/pages.h"

#include <backtrace.h>

/* libbacktrace reads every loaded object at once, and never sees one that is loaded later. So each
 * object gets a reader of its own, made when a frame first falls in it. */
struct reader {
    struct reader *next;
    uintptr_t start;
    uint64_t fingerprint;
    struct backtrace_state *state; /* NULL where the object's file is gone */
    char path[];
};

static struct lock lock;
static struct reader *readers;
static const struct object *being_read;
static const char *file_being_read;

/* The build renames libbacktrace's call of dl_iterate_phdr to this. */
int iterate_object_being_read(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
    struct dl_phdr_info info = {.dlpi_addr = being_read->elf.base,
                                .dlpi_name = file_being_read,
                                .dlpi_phdr = being_read->headers,
                                .dlpi_phnum = being_read->header_count};
    return visit(&info, sizeof info, context);
}

static void ignore_error(void *context, const char *message, int number)
{
    (void)context, (void)message, (void)number;
}

static const struct reader *reader_for(const struct object *object)
{
    uint64_t fingerprint = hash_text(object_fingerprint(object), object->path);
    for (struct reader *reader = readers; reader; reader = reader->next)
        if (reader->start == object->start && reader->fingerprint == fingerprint)
            return reader;

    char path[PATH_MAX];
    bool found = object_file(object, path);
    struct reader *reader = pages_get(sizeof *reader + strlen(path) + 1);
    if (!reader)
        return NULL;
    *reader = (struct reader){.next = readers, .start = object->start, .fingerprint = fingerprint};
    memcpy(reader->path, path, strlen(path) + 1);
    reader->state = found ? backtrace_create_state(reader->path, 0, ignore_error, NULL) : NULL;
    return readers = reader;
}

struct lookup {
    unsigned count;
    struct stack_frame frames[32];
    const char *symbol;
};

static int add_line(void *context, uintptr_t address, const char *file, int line,
                    const char *function)
{
    (void)address;
    struct lookup *lookup = context;
    if (lookup->count == COUNT(lookup->frames))
        lookup->count--;
    lookup->frames[lookup->count++] =
        (struct stack_frame){.function = function, .file = file, .line = line};
    return 0;
}

static void add_symbol(void *context, uintptr_t address, const char *name, uintptr_t start,
                       uintptr_t size)
{
    (void)address, (void)start, (void)size;
    ((struct lookup *)context)->symbol = name;
}

/* The strings in `lookup` stay valid, because they belong to a reader, which is never freed. */
static void look_up(const struct object *object, uintptr_t instruction, struct lookup *lookup)
{
    if (!lock_take(&lock))
        readers = NULL;
    being_read = object;
    const struct reader *reader = reader_for(object);
    struct backtrace_state *state = reader ? reader->state : NULL;
    if (state) {
        /* libbacktrace takes an empty name for the executable, and opens the state's file. */
        file_being_read = *object->path ? reader->path : "";
        backtrace_pcinfo(state, instruction, add_line, ignore_error, lookup);
        backtrace_syminfo(state, instruction, add_symbol, ignore_error, lookup);
    }
    being_read = NULL;
    lock_release(&lock);
}

void symbols_visit(const void *instruction, frame_visitor *visit, void *context)
{
    struct object object;
    if (!object_of_code(instruction, &object)) {
        visit(&(struct stack_frame){.module = "?", .offset = (uintptr_t)instruction}, context);
        return;
    }
    struct lookup lookup = {0};
    look_up(&object, (uintptr_t)instruction, &lookup);
    lookup.count += !lookup.count;
    /* DWARF has only the unqualified name of a static C++ function, so prefer the ELF symbol. */
    struct stack_frame *outermost = &lookup.frames[lookup.count - 1];
    if (lookup.symbol &&
        (!outermost->function || (is_mangled(lookup.symbol) && !is_mangled(outermost->function))))
        outermost->function = lookup.symbol;
    for (struct stack_frame *frame = lookup.frames; frame <= outermost; frame++) {
        TEXT(name, 512);
        if (frame->function) {
            demangle(frame->function, &name);
            frame->function = name.data;
        }
        frame->module = object_path(&object);
        frame->offset = (uintptr_t)instruction - object.elf.base;
        visit(frame, context);
        frame->function = NULL;
        text_free(&name);
    }
}
