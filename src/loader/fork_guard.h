/* dl_iterate_phdr holds a loader lock, which stays locked forever in a child that another thread
 * forks meanwhile. So fork waits for cuwhy's searches, and new searches wait for fork. Both waits
 * time out, because either side may hold a lock of the program's that the other needs. */
#pragma once

void fork_guard_install(void);
void fork_guard_enter(void);
void fork_guard_leave(void);
