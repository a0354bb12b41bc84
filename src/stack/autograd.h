/* PyTorch runs a backward pass on a thread of its own, while the thread that asked for it waits. */
#pragma once

#include "stack/python_runtime.h"

/* Says whether this is an autograd thread. Any other becomes a possible caller of backward(), if it
 * passes its PyThreadState. */
bool autograd_note_thread(const char *state);

/* The PyThreadState of the thread that waits in backward(). NULL if none does, or several. */
const char *autograd_caller(const struct python_runtime *python);
