#pragma once

#include <stdbool.h>

/* Runs `work` on a large stack of ours: the caller's may be tiny, and reading DWARF or demangling
 * is not. False, without running it, where there is no memory for one and the reserve stays busy.
 * `signals` are the kinds that must wait meanwhile. */
bool on_private_stack(unsigned signals, void (*work)(void *), void *argument);

/* For a race detector, which would see the driver write to one stack from two threads. */
void private_stacks_never_reuse(void);
