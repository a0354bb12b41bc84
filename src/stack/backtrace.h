/* Taking return addresses is cheap. cuwhy symbolizes them only when it prints or logs them. */
#pragma once

#include "stack/python.h"

#include <stdbool.h>
#include <stdint.h>

enum { BACKTRACE_LIMIT = 128 };

struct backtrace {
    unsigned count;
    void *addresses[BACKTRACE_LIMIT];
    struct python_stack python;
};

struct stack_frame {
    const char *module;          /* a path, or "python" for a frame of Python code */
    uint64_t offset;             /* of the call instruction, as addr2line takes it */
    const char *function, *file; /* NULL where unknown */
    int line;
};

/* Starts at `return_address`, which leaves cuwhy's own frames out. */
void backtrace_take(struct backtrace *trace, void *return_address);
uint64_t backtrace_hash(const struct backtrace *trace);

/* Innermost first; an inlined function is a frame too, and the Python frames come together, before
 * the interpreter's own. The strings last until `visit` returns. */
typedef void frame_visitor(const struct stack_frame *frame, void *context);
void backtrace_visit(const struct backtrace *trace, frame_visitor *visit, void *context);

/* Like backtrace_visit, but does not symbolize the modules that `wants_names` rejects. */
typedef bool module_filter(const char *module, void *context);
void backtrace_visit_naming(const struct backtrace *trace, module_filter *wants_names,
                            frame_visitor *visit, void *context);

bool frame_is_python(const struct stack_frame *frame);

/* Returns the path of the Python interpreter, or "" if the trace has no Python frames. */
const char *backtrace_interpreter(const struct backtrace *trace);
