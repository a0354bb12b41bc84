/* dlopen and dlsym clear the calling thread's dlerror, and nothing can put it back. So work that
 * loads a library runs on a thread of its own, while the program's thread waits. */
#pragma once

#include "util/signals.h"

/* Runs `work` under run_with_driver, with the caller's CUDA context current. Call it under
 * run_with_driver, and hold no lock that `work` or a library's constructor might wait for. */
void run_on_helper_thread(action *work, void *argument);
