/* A native backtrace shows only CPython's eval loop, but the user needs the Python file and line.
 * The C API would need the GIL, which callers of CUDA often release. So cuwhy reads the calling
 * thread's frames straight from CPython's memory; they cannot change during the call. */
#pragma once

#include <stdint.h>

enum { PYTHON_FRAME_LIMIT = 256, PYTHON_NAME_BYTES = 8192 };

/* Every walk is bounded, since freed frames could form a loop. */
enum { PYTHON_STEP_LIMIT = 4 * PYTHON_FRAME_LIMIT };

struct python_frame {
    uint16_t function, file; /* where they start in `names` */
    int32_t line;
};

/* A copy, which outlives the interpreter. If the stack is too deep, it omits the outermost
 * frames. */
struct python_stack {
    const void *interpreter; /* an address in its executable or library */
    uint16_t count, names_length;
    struct python_frame frames[PYTHON_FRAME_LIMIT];
    char names[PYTHON_NAME_BYTES]; /* UTF-8 */
};

/* Leaves `stack` empty if the thread runs no known Python. `callers` are its return addresses. */
void python_stack_take(void *const *callers, unsigned count, struct python_stack *stack);

/* Copies up to `steps` frames of any thread, from `frame`, or from its innermost if that is NULL.
 */
struct python_thread;
void python_frames_take(const struct python_thread *thread, const char *frame, unsigned steps,
                        struct python_stack *stack);

/* Hashes each frame's code object and instruction, which is far cheaper than names and lines. */
uint64_t python_position(void *const *callers, unsigned count);
