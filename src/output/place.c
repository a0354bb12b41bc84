#include "output/place.h"

#include "api/table.h"
#include "stack/ownership.h"
#include "util/names.h"

struct walk {
    const char *kernel, *interpreter;
    bool under_python, reached_user, reached_source;
    enum rank wanted;
    unsigned seen, first, shown, limit;
    struct {
        struct phrase function, file;
        int line;
    } entry; /* into the framework */
    frame_visitor *visit;
    void *context;
};

static enum rank rank_frame(const struct walk *walk, const struct stack_frame *frame)
{
    if (frame_is_python(frame))
        return rank_of_python(frame->file, frame->function);
    if (frame->function && equal(frame->function, "_start"))
        return RANK_NONE;
    enum rank rank = rank_of_module(frame->module, walk->interpreter);
    if (rank == RANK_USER)
        rank = rank_of_native(frame);
    bool has_line = frame->file && frame->line;
    return rank == RANK_USER && !has_line && walk->under_python ? RANK_LIBRARY : rank;
}

static bool is_machinery(const struct stack_frame *frame, const char *kernel)
{
    return is_cuda_machinery(frame) ||
           (!frame_is_python(frame) && *kernel && equal(frame_name(frame).text, kernel));
}

/* Reading the names of a library like libtorch takes seconds, so only what may be shown is read. */
static bool may_be_shown(const char *module, void *context)
{
    const struct walk *walk = context;
    return walk->shown < walk->limit && rank_of_module(module, walk->interpreter) >= walk->wanted;
}

static bool may_be_first(const char *module, void *context)
{
    return !((struct walk *)context)->reached_source && may_be_shown(module, context);
}

/* Frames with no name count as machinery only where more of it follows. */
static void find_first(const struct stack_frame *frame, void *context)
{
    struct walk *walk = context;
    walk->seen++;
    if (walk->reached_source)
        return;
    /* A static cuBLAS has frames of any name, up to the function that the user called. */
    bool library_entry = frame->function && !frame->file && function_find(frame->function);
    if (library_entry || (!walk->reached_user && is_machinery(frame, walk->kernel))) {
        walk->first = walk->seen;
    } else if (frame->function) {
        walk->reached_user = true;
        walk->reached_source = frame->file;
    }
}

/* The outermost public name wins: model(x) reaches "forward" by way of "_call_impl". */
static void note_entry(struct walk *walk, const struct stack_frame *frame)
{
    struct phrase name = frame_name(frame);
    if (matches_any("_* *wrapper* wrapped* reraise_* cache_miss <* std::* pybind11::*", name.text))
        return;
    /* Cut short, or the console would take "which called" for a result type. */
    walk->entry.function = phrase("which called %.56s", name.text);
    walk->entry.file = phrase("%s", file_name(frame->file));
    walk->entry.line = frame->line;
}

static void emit(struct walk *walk, const struct stack_frame *frame)
{
    if (walk->shown < walk->limit) {
        walk->shown++;
        walk->visit(frame, walk->context);
    }
}

static void show(const struct stack_frame *frame, void *context)
{
    struct walk *walk = context;
    if (walk->seen++ < walk->first || walk->shown == walk->limit)
        return;
    enum rank rank = rank_frame(walk, frame);
    if (rank >= walk->wanted)
        emit(walk, frame);
    else if (rank == RANK_FRAMEWORK_SOURCE && frame->function && !walk->shown)
        note_entry(walk, frame);
    if (walk->shown == 1 && walk->entry.line)
        emit(walk, &(struct stack_frame){.module = frame->module,
                                         .function = walk->entry.function.text,
                                         .file = walk->entry.file.text,
                                         .line = walk->entry.line});
}

void place_visit(const struct backtrace *trace, const char *kernel, unsigned limit,
                 frame_visitor *visit, void *context)
{
    for (enum rank wanted = RANK_USER; wanted > RANK_NONE; wanted--) {
        struct walk walk = {.kernel = kernel,
                            .interpreter = backtrace_interpreter(trace),
                            .under_python = trace->python.count,
                            .wanted = wanted,
                            .limit = limit,
                            .visit = visit,
                            .context = context};
        backtrace_visit_naming(trace, may_be_first, find_first, &walk);
        walk.seen = 0;
        backtrace_visit_naming(trace, may_be_shown, show, &walk);
        if (walk.shown)
            return;
    }
}
