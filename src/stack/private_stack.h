/* Reading DWARF and demangling need much stack, but the program may call CUDA from a coroutine or a
 * thread that has very little. So cuwhy switches to a stack of its own for such work. */
#pragma once

#include <stdbool.h>

/* Runs `work` on a private stack, with the signal_kinds in `signals` blocked. Returns false without
 * running it if no stack can be mapped and the reserve stack stays busy. */
bool on_private_stack(unsigned signals, void (*work)(void *), void *argument);

/* For ThreadSanitizer, which would report a race when two threads use one stack in turn. */
void private_stacks_never_reuse(void);
