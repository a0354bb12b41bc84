/* What a fault on the GPU was, from its status, the GPU's error state and an assert's text. */
#pragma once

#include "state/culprit.h"

/* Whether this status has killed the context, so that every later call returns it. */
bool error_is_sticky(int result);

/* The other sticky errors come from the hardware, whatever was running. */
bool error_is_caused_by_kernel(int error);

/* Without `may_ask_driver`, it uses nothing that is undocumented. */
void fault_kind_gather(int sticky_error, bool may_ask_driver, struct fault_kind *kind);

/* A kernel often traps because an #if has compiled its real body out. Says so where the code that
 * ran is older or plainer than the GPU, and is otherwise empty. */
struct phrase trap_build_note(const void *kernel_handle, int gpu_sm);
