#include "stack/python.h"

#include "stack/python_lines.h"
#include "stack/python_runtime.h"
#include "util/macros.h"
#include "util/numbers.h"

#include <errno.h>

enum { LONGEST_NAME = 1024 };

struct walk {
    struct python_stack *stack;
    const struct python_layout *layout;
    unsigned known_count;
    struct {
        const char *string;
        uint16_t start;
    } known[128];
    struct python_memory memory;
};

static size_t encode_utf8(uint32_t character, char bytes[4])
{
    /* Python keeps a path's undecodable bytes as lone surrogates. */
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        bytes[0] = (char)character;
        return 1;
    }
    size_t length = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3f));
    bytes[0] = (char)(0xff00 >> length | character);
    return length;
}

/* Appends a Python str to the stack's names, as UTF-8. Returns false if it does not fit. */
static bool append_string(struct walk *walk, const char *string)
{
    const struct python_layout *layout = walk->layout;
    struct python_memory *memory = &walk->memory;
    uint32_t state = python_int(memory, string + layout->string_state) >> layout->string_kind_bit;
    size_t width = state & 7, count = python_size(memory, string + layout->string_length);
    bool compact = state & 8, ascii = state & 16;
    const char *data = !compact ? python_pointer(memory, string + layout->compact_data)
                                : string + (ascii ? layout->ascii_data : layout->compact_data);
    count = count < LONGEST_NAME ? count : LONGEST_NAME;

    char *names = walk->stack->names;
    size_t end = walk->stack->names_length;
    if (!width || width > sizeof(uint32_t) || end + count * (ascii ? 1 : 4) >= PYTHON_NAME_BYTES)
        return false;
    if (ascii) {
        python_read(memory, names + end, data, count);
        end += count;
    }
    for (size_t i = 0; !ascii && i < count; i++) {
        uint32_t character = 0;
        python_read(memory, &character, data + i * width, width);
        end += encode_utf8(character, names + end);
    }
    names[end] = '\0';
    walk->stack->names_length = end + 1;
    return true;
}

/* A module's functions share one str for their file name, so its address identifies duplicates. */
static bool add_name(struct walk *walk, const char *member, uint16_t *start)
{
    const char *string = python_pointer(&walk->memory, member);
    for (unsigned i = walk->known_count; i--;)
        if (walk->known[i].string == string) {
            *start = walk->known[i].start;
            return true;
        }
    *start = walk->stack->names_length;
    if (walk->known_count < COUNT(walk->known)) {
        walk->known[walk->known_count].string = string;
        walk->known[walk->known_count++].start = *start;
    }
    return append_string(walk, string);
}

static int64_t bytecode_position(struct walk *walk, const char *frame, const char *code)
{
    const struct python_layout *layout = walk->layout;
    struct python_memory *memory = &walk->memory;
    const char *instruction = frame + layout->frame_instruction;
    if (layout->minor <= 10)
        return (int64_t)python_int(memory, instruction) * (layout->minor == 10 ? 2 : 1);
    const char *bytecode = code + layout->code_bytecode;
    if (layout->code_copies) {
        const char *copies = python_pointer(memory, code + layout->code_copies) + sizeof(size_t);
        size_t index = python_int(memory, frame + layout->frame_copy);
        bytecode = python_pointer(memory, copies + index * sizeof(char *));
    }
    return python_pointer(memory, instruction) - bytecode;
}

/* Returns false if the walk must end. */
static bool add_frame(struct walk *walk, const char *frame, const void *code_type)
{
    const struct python_layout *layout = walk->layout;
    struct python_memory *memory = &walk->memory;
    if (layout->frame_owner &&
        python_byte(memory, frame + layout->frame_owner) >= FIRST_INTERNAL_OWNER)
        return true;
    const char *code = python_pointer(memory, frame + layout->frame_code);
    code -= (uintptr_t)code & STACK_REFERENCE_TAGS;
    if (!code || python_pointer(memory, code + layout->object_type) != code_type)
        return false;
    struct python_frame *added = &walk->stack->frames[walk->stack->count];
    added->line = python_line(memory, layout, code, bytecode_position(walk, frame, code));
    /* The shim under an inlined __init__ has no line, and is not in Python's tracebacks either. */
    if (added->line <= 0)
        return true;
    if (!add_name(walk, code + layout->code_file, &added->file) ||
        !add_name(walk, code + layout->code_name, &added->function) || memory->failed)
        return false;
    return ++walk->stack->count < PYTHON_FRAME_LIMIT;
}

static const char *innermost_frame(struct python_memory *memory, const struct python_thread *thread)
{
    const struct python_layout *layout = thread->layout;
    python_memory_open(memory, thread->may_be_freed);
    const char *frame = python_pointer(memory, thread->state + layout->thread_frame);
    if (frame && python_has_cframe(layout))
        frame = python_pointer(memory, frame + layout->cframe_frame);
    return frame;
}

/* Starts at `frame`, or at the innermost if that is NULL. */
static void walk_frames(struct python_stack *stack, const struct python_thread *thread,
                        const char *frame, unsigned steps)
{
    const struct python_layout *layout = thread->layout;
    struct walk walk; /* too large to clear each time */
    walk.stack = stack;
    walk.layout = layout;
    walk.known_count = 0;
    const char *innermost = innermost_frame(&walk.memory, thread);
    for (frame = frame ? frame : innermost;
         frame && steps && add_frame(&walk, frame, thread->code_type); steps--)
        frame = python_pointer(&walk.memory, frame + layout->frame_previous);
}

void python_stack_take(void *const *callers, unsigned count, struct python_stack *stack)
{
    int saved_errno = errno;
    struct python_thread thread;
    stack->count = stack->names_length = 0;
    stack->interpreter = NULL;
    if (python_this_thread(callers, count, &thread)) {
        stack->interpreter = thread.interpreter;
        walk_frames(stack, &thread, NULL, PYTHON_STEP_LIMIT);
    }
    errno = saved_errno;
}

void python_frames_take(const struct python_thread *thread, const char *frame, unsigned steps,
                        struct python_stack *stack)
{
    stack->count = stack->names_length = 0;
    stack->interpreter = thread->interpreter;
    walk_frames(stack, thread, frame, steps);
}

uint64_t python_position(void *const *callers, unsigned count)
{
    struct python_thread thread;
    struct python_memory memory;
    uint64_t hash = 0;
    if (!python_this_thread(callers, count, &thread))
        return 0;
    const struct python_layout *layout = thread.layout;
    const char *frame = innermost_frame(&memory, &thread);
    for (unsigned steps = PYTHON_FRAME_LIMIT; frame && steps; steps--) {
        /* An index, or the low half of a pointer. */
        hash = hash_mix(hash, (uint32_t)python_int(&memory, frame + layout->frame_instruction));
        hash = hash_mix(hash, (uintptr_t)python_pointer(&memory, frame + layout->frame_code));
        frame = python_pointer(&memory, frame + layout->frame_previous);
    }
    return hash;
}
