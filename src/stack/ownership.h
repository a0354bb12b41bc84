/* Tells the user's own code from that of CUDA, of frameworks and of language runtimes. */
#pragma once

#include "stack/backtrace.h"
#include "util/text.h"

/* How much a frame tells the user. */
enum rank { RANK_NONE, RANK_RUNTIME, RANK_LIBRARY, RANK_FRAMEWORK_SOURCE, RANK_USER };

enum rank rank_of_python(const char *file, const char *function);

/* The best that a frame in this module can have. `interpreter` is Python's path, or "". */
enum rank rank_of_module(const char *module, const char *interpreter);

/* Of a named frame in a module of the user's. */
enum rank rank_of_native(const struct stack_frame *frame);

/* Whether the frame is CUDA's, or one of the stubs that nvcc puts around a launch. */
bool is_cuda_machinery(const struct stack_frame *frame);

/* The frame's function, without parameters or long template arguments. */
struct phrase frame_name(const struct stack_frame *frame);
