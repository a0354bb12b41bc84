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
