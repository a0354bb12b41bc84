/* Where the program made a call, in one word that is cheap enough to keep for every launch. Only a
 * first visit unwinds, locks or makes a system call. No symbols are read until a place is asked. */
#pragma once

#include "api/call.h"
#include "stack/backtrace.h"
#include "stack/site_store.h"

uintptr_t call_site_find(const struct call *call);

/* 0 unless the call comes straight from the user's code, at a place that has been seen before. */
static inline uintptr_t call_site_if_direct(const struct call *call)
{
    uint64_t address = call->frame[FRAME_RETURN_ADDRESS];
    uintptr_t site = site_store.direct[(uint16_t)address];
    if (UNLIKELY(site_store.words[site] != address))
        return 0;
    if (!site)
        __builtin_unreachable();
    return site;
}

/* Never 0, and valid for the life of the process. Call it on the caller's stack, in an after hook
 * of an outermost call. A native launch's site includes a few callers, so one line may have several
 * sites. Once the store is full, a new site is the bare return address. */
static inline uintptr_t call_site_of(const struct call *call)
{
    uintptr_t site = call_site_if_direct(call);
    return LIKELY(site) ? site : call_site_find(call);
}

/* Like call_site_of, but the site has every native and Python frame. Each costs a comparison. */
uintptr_t call_site_with_callers(const struct call *call);

/* Slow. The user's line, as "serve.py:78"; or else "function in module", or "module+0x1a2b". */
struct phrase call_site_place(uintptr_t site);

/* Whether PyTorch's autograd thread made the call. The place is then the line of backward(). */
bool call_site_is_backward(uintptr_t site);

/* Has only the frames that all calls from the site share: under Python, just the user's. It ends
 * before a frame whose module has been unloaded, so it may be empty. */
void call_site_backtrace(uintptr_t site, struct backtrace *trace);

void call_sites_after_dlclose(void);
