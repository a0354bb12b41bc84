#include "output/place.h"

#include "api/library.h"
#include "api/table.h"
#include "stack/demangle.h"
#include "util/names.h"

#include <limits.h>
#include <unistd.h>

/* How much a frame tells the user. Those of the best rank present are shown. */
enum rank { RANK_NONE, RANK_RUNTIME, RANK_LIBRARY, RANK_FRAMEWORK_SOURCE, RANK_USER };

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

static bool is_installed_package(const char *path)
{
    return strstr(path, "/site-packages/") || strstr(path, "/dist-packages/");
}

static bool is_standard_library(const char *path)
{
    return matches_any("*/lib/python3.* */lib64/python3.* */lib/python3*.zip/* <frozen?*", path);
}

/* The few lines that pip writes beside the interpreter to start a package's command. */
static bool is_launcher(const struct stack_frame *frame)
{
    const char *name = file_name(frame->file);
    if (!equal(frame->function, "<module>") || strchr(name, '.') || name == frame->file)
        return false;
    char neighbour[PATH_MAX];
    snprintf(neighbour, sizeof neighbour, "%.*spython3", (int)(name - frame->file), frame->file);
    return access(neighbour, F_OK) == 0;
}

static enum rank rank_python(const struct stack_frame *frame)
{
    if (is_installed_package(frame->file) ||
        matches_any("<eval_with_key>* */torchinductor_*/*", frame->file))
        return RANK_FRAMEWORK_SOURCE;
    return is_standard_library(frame->file) || is_launcher(frame) ? RANK_RUNTIME : RANK_USER;
}

static bool is_cuda_library(const char *module)
{
    return is_watched_library(file_name(module)) || starts_with(file_name(module), "libcuwhy");
}

/* The best that a frame in this module can have. */
static enum rank rank_module(const struct walk *walk, const char *module)
{
    const char *name = file_name(module);
    if (is_cuda_library(module) || matches_any("libc.so* libc-2* libpthread* ld-linux*", name))
        return RANK_NONE;
    if (equal(module, walk->interpreter) ||
        matches_any("libpython3* libffi[.-]* _ctypes.* libstdc++.* libgomp[.-]*", name))
        return RANK_RUNTIME;
    if (is_installed_package(module) ||
        matches_any("libtorch* libc10* libcudnn* libnccl* libtensorflow* libonnxruntime* "
                    "libnvinfer* libcufft* libcusparse* libcurand* libcutensor* libmagma*",
                    name))
        return RANK_LIBRARY;
    return is_standard_library(module) ? RANK_RUNTIME : RANK_USER;
}

/* Templates and inline functions end up in the user's own module. */
static bool is_framework_header(const char *file)
{
    return is_installed_package(file) ||
           matches_any("*/include/ATen/* */include/c10/* */include/torch/* */include/pybind11/* "
                       "*/include/thrust/* */include/cub/* */include/cccl/* */include/c++/* "
                       "*/.cargo/registry/* */.cargo/git/*",
                       file);
}

/* Rust links its standard library into the program, and Go the C that calls for it. */
static bool is_language_runtime(const struct stack_frame *frame)
{
    if (frame->file && matches_any("/rustc/* /usr/src/rustc-* */rustlib/src/* library/*/src/*.rs "
                                   "*cgo-gcc-prolog",
                                   frame->file))
        return true;
    return frame->function &&
           matches_any("std::rt::* std::sys* core::* runtime.* _cgo_*", frame->function) &&
           !frame->file;
}

static enum rank rank_frame(const struct walk *walk, const struct stack_frame *frame)
{
    if (frame_is_python(frame))
        return rank_python(frame);
    if (frame->function && equal(frame->function, "_start"))
        return RANK_NONE;
    enum rank rank = rank_module(walk, frame->module);
    if (rank != RANK_USER)
        return rank;
    if (is_language_runtime(frame))
        return RANK_RUNTIME;
    if (frame->file && frame->line)
        return is_framework_header(frame->file) ? RANK_FRAMEWORK_SOURCE : RANK_USER;
    return walk->under_python ? RANK_LIBRARY : RANK_USER;
}

static struct phrase name_of(const struct stack_frame *frame)
{
    struct phrase name;
    struct text text = FIXED_TEXT(name.text);
    short_name(frame->function ? frame->function : "", &text);
    return name;
}

static bool is_machinery(const struct stack_frame *frame, const char *kernel)
{
    if (frame_is_python(frame))
        return false;
    if (is_cuda_library(frame->module))
        return true;
    if (frame->file &&
        matches_any("cuda_runtime.h *.cudafe1.stub.c device_functions.h", file_name(frame->file)))
        return true;
    struct phrase name = name_of(frame);
    return (*kernel && equal(name.text, kernel)) ||
           matches_any("libcudart_static_* __cuda* cudaLaunch* *__device_stub_*", name.text) ||
           (!frame->file && matches_any("cuda[A-Z]*", name.text));
}

/* Reading the names of a library like libtorch takes seconds, so only what may be shown is read. */
static bool may_be_shown(const char *module, void *context)
{
    const struct walk *walk = context;
    return walk->shown < walk->limit && rank_module(walk, module) >= walk->wanted;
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
    struct phrase name = name_of(frame);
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
