/* Finds the interpreter, which may be loaded or unloaded at any time, and this thread in it. */
#pragma once

#include "stack/python_layout.h"

struct python_thread {
    const struct python_layout *layout;
    const char *state; /* its PyThreadState */
    const void *code_type, *interpreter;
    bool may_be_freed; /* while it is read: Py_Finalize frees the state of daemon threads */
};

bool python_this_thread(void *const *callers, unsigned count, struct python_thread *thread);

struct python_runtime {
    void *(*thread_state)(void);
    int (*is_initialized)(void);
    const void *code_type;
    struct python_layout layout;
};

/* False unless an interpreter that cuwhy can read has started, and has not begun to finalize. */
bool python_is_running(struct python_runtime *running);

static inline struct python_thread python_thread_at(const struct python_runtime *python,
                                                    const char *state)
{
    return (struct python_thread){&python->layout, state, python->code_type, python->thread_state,
                                  .may_be_freed = true};
}
