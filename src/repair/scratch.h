/* Device memory for one attempt, ordered on the caller's stream. */
#pragma once

#include "repair/repair.h"

struct portion {
    uintptr_t *address; /* left alone where `bytes` is 0 */
    int64_t bytes;
};

/* The most that a repair takes for work which it can do in panels. */
int64_t scratch_budget(const struct repair *repair);

/* All that the attempt needs, at once, so that it cannot run short after it has begun to write. */
bool scratch_take(struct repair *repair, const struct portion *portions, size_t count);
void scratch_release(struct repair *repair);

/* Gives back what is kept between repairs, where the program is about to wait for the whole GPU,
 * or has ended a context. */
void scratch_before_context_sync(void);
void scratch_after_context_end(void);

#define SCRATCH_TAKE(repair, ...)                               \
    scratch_take(repair, (const struct portion[]){__VA_ARGS__}, \
                 COUNT(((const struct portion[]){__VA_ARGS__})))
