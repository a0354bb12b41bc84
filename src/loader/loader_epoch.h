/* Whether anything has been loaded or unloaded, told without the loader's lock. What a search of
 * the loaded objects finds can then be kept, and a storm of failures takes that lock only once. */
#pragma once

#include <stdint.h>

/* The same number for as long as the loaded objects are the same, and all relocated. 0 where that
 * cannot be told. Each thread has numbers of its own. */
uint64_t loader_epoch(void);
void loader_epoch_after_dlclose(void);
