/* A search of the loaded objects holds a lock of the loader's, which a child forked meanwhile would
 * never get back. So fork and searches make way for each other; but only for a bounded time, since
 * either may hold a lock of the program's that the other side needs. */
#pragma once

void fork_guard_install(void);
void fork_guard_enter(void);
void fork_guard_leave(void);
