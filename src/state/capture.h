/* Stream capture, under which a call is only recorded, and runs when its graph is launched. */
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

/* Also true where the stream cannot be used at all, because of another's capture or a fault. */
bool stream_is_off_limits(void *stream);
bool stream_is_capturing(void *stream);
