/* Under stream capture, calls are recorded into a graph and do not run. Synchronizing or querying a
 * capturing stream invalidates the capture, so cuwhy checks here before it does either. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_int captures_under_way;

void capture_note_begin(void);
void capture_note_end(void);

static inline bool capture_is_under_way(void)
{
    return captures_under_way > 0;
}

/* True under capture, and if another stream's capture or a fault makes the stream unusable. */
bool stream_is_off_limits(void *stream);
bool stream_is_capturing(void *stream);
