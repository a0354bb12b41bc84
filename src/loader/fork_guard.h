/* dl_iterate_phdr holds a loader lock. If another thread forks meanwhile, that lock stays locked
 * forever in the child. So fork waits for cuwhy's searches to end, and new searches wait for fork.
 * Both waits time out, because either side may hold a program lock that the other needs. */
#pragma once

void fork_guard_install(void);
void fork_guard_enter(void);
void fork_guard_leave(void);
