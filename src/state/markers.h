/* Words of host memory that the GPU writes as it goes. They can still be read after a fault. All
 * but the last function must run under run_with_driver. */
#pragma once

#include "state/pending.h"

/* Has the GPU count the queue's latest work once that has finished. */
void marker_follow_work(struct work_queue *queue, void *stream);

/* Under --check, work that is being captured gets a node before and after it, which set and clear
 * its flag. The first returns the flag, or NULL. */
struct captured_work *marker_before_captured(void *stream);
void marker_after_captured(struct captured_work *captured, void *stream, const struct work *work);

/* Copies the captured work whose flag is set, and returns how many there are. */
size_t markers_running_in_graphs(struct work *running, size_t room);
