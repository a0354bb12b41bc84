#include "stack/backtrace.h"

#include "loader/objects.h"
#include "stack/symbols.h"
#include "stack/unwind.h"
#include "util/names.h"
#include "util/numbers.h"

#include <string.h>

static const char python_module[] = "python";

void backtrace_take(struct backtrace *trace, void *return_address)
{
    unsigned count = unwind(trace->addresses, NULL, BACKTRACE_LIMIT), ours = 0;
    while (ours < count && trace->addresses[ours] != return_address)
        ours++;
    trace->count = ours < count ? count - ours : 1;
    memmove(trace->addresses, trace->addresses + ours, (count - ours) * sizeof(void *));
    trace->addresses[0] = return_address;
    python_stack_take(trace->addresses, trace->count, &trace->python);
}

static bool find_interpreter(const struct backtrace *trace, struct object *object)
{
    return trace->python.count && object_of_code(trace->python.interpreter, object);
}

/* How many native frames come before the interpreter's first. */
static unsigned depth_of_python(const struct backtrace *trace)
{
    struct object interpreter;
    if (!find_interpreter(trace, &interpreter))
        return trace->count;
    unsigned depth = 0;
    while (depth < trace->count && ((uintptr_t)trace->addresses[depth] < interpreter.start ||
                                    (uintptr_t)trace->addresses[depth] >= interpreter.end))
        depth++;
    return depth;
}

uint64_t backtrace_hash(const struct backtrace *trace)
{
    uint64_t hash = 0;
    /* Skip the interpreter's C frames: they change when CPython specializes the call. */
    for (unsigned i = 0, depth = depth_of_python(trace); i < depth; i++)
        hash = hash_mix(hash, (uintptr_t)trace->addresses[i]);
    const struct python_stack *python = &trace->python;
    for (unsigned i = 0; i < python->count; i++)
        hash = hash_mix(hash_text(hash, python->names + python->frames[i].file),
                        (uint64_t)python->frames[i].line);
    return hash;
}

bool frame_is_python(const struct stack_frame *frame)
{
    return frame->module == python_module;
}

const char *backtrace_interpreter(const struct backtrace *trace)
{
    struct object object;
    return find_interpreter(trace, &object) ? object_path(&object) : "";
}

static void visit_python(const struct python_stack *python, frame_visitor *visit, void *context)
{
    for (unsigned i = 0; i < python->count; i++)
        visit(&(struct stack_frame){.module = python_module,
                                    .function = python->names + python->frames[i].function,
                                    .file = python->names + python->frames[i].file,
                                    .line = python->frames[i].line},
              context);
}

static void visit_native(const char *return_address, module_filter *wants_names,
                         frame_visitor *visit, void *context)
{
    /* A return address may already belong to the next line. */
    const char *instruction = return_address - 1;
    struct object object;
    if (wants_names && object_of_code(instruction, &object) &&
        !wants_names(object_path(&object), context))
        visit(&(struct stack_frame){.module = object_path(&object),
                                    .offset = (uintptr_t)instruction - object.elf.base},
              context);
    else
        symbols_visit(instruction, visit, context);
}

void backtrace_visit_naming(const struct backtrace *trace, module_filter *wants_names,
                            frame_visitor *visit, void *context)
{
    unsigned depth = depth_of_python(trace);
    for (unsigned i = 0; i < depth; i++)
        visit_native(trace->addresses[i], wants_names, visit, context);
    visit_python(&trace->python, visit, context);
    for (unsigned i = depth; i < trace->count; i++)
        visit_native(trace->addresses[i], wants_names, visit, context);
}

void backtrace_visit(const struct backtrace *trace, frame_visitor *visit, void *context)
{
    backtrace_visit_naming(trace, NULL, visit, context);
}
