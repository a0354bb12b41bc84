#include "stack/native_site.h"

#include "loader/objects.h"
#include "stack/ownership.h"
#include "stack/python_site.h"
#include "stack/site.h"
#include "stack/site_store.h"
#include "stack/unwind.h"

/* Reading symbols is too slow for a healthy program, so cuwhy cannot tell which frame of a module
 * is the user's. At -O0, a static runtime and nvcc's stubs put up to 7 before it. */
enum { FRAMES_IN_USERS_MODULE = 10, FRAMES_WITHOUT_USER = 4, SMALLEST_PAGE = 4096 };

struct step {
    void *const *slot;
    void *address;
};

/* Chains form a tree. The root's key is the call's frame and return address. Where the stack
 * differs from a step, that step and the word found there are the key of the chain to go on in. */
struct chain {
    uint64_t key;
    /* One for each caller. The last has `end` for its slot, and the site for its address. */
    struct step steps[];
};

static void *const end;

struct visit {
    const struct call *call;
    bool whole;
    uint64_t key;
    const struct chain *parent; /* the chain that differed, or NULL */
    size_t shared;              /* how many of its slots the new chain should have too */
    uintptr_t site;
};

static inline uint64_t root_key(const struct call *call, bool whole)
{
    uint64_t frame = store_key(0, (uintptr_t)call->frame + whole);
    return store_key(frame, (uintptr_t)call_return_address(call));
}

/* Searching up from the callee could find a stale copy among its locals. x86-64 has the address
 * just below the caller's stack pointer; elsewhere it must be in the callee's frame exactly once.
 */
__attribute__((no_sanitize("address", "thread"))) static void *const *
slot_of(const void *address, void *const *callee, void *const *caller)
{
    if (caller <= callee)
        return NULL;
#ifdef __x86_64__
    return caller[-1] == address ? caller - 1 : NULL;
#else
    void *const *found = NULL;
    for (void *const *slot = callee; slot < caller && slot < callee + SMALLEST_PAGE / 8; slot++)
        if (*slot == address) {
            if (found)
                return NULL;
            found = slot;
        }
    return found;
#endif
}

/* Takes the callers for as long as their slots are known. `steps` starts at the second frame. */
static void take_callers(const struct call *call, struct backtrace *trace, struct step *steps)
{
    static void *addresses[BACKTRACE_LIMIT], *stack[BACKTRACE_LIMIT];
    unsigned count = unwind(addresses, stack, BACKTRACE_LIMIT), at = 0;
    while (at < count && addresses[at] != call_return_address(call))
        at++;
    while (++at < count) {
        void *const *slot = slot_of(addresses[at], stack[at - 1], stack[at]);
        if (!slot)
            return;
        *steps++ = (struct step){slot, addresses[at]};
        trace->addresses[trace->count++] = addresses[at];
    }
}

static enum rank rank_at(const char *return_address)
{
    struct object object;
    return object_of_code(return_address - 1, &object) ? rank_of_module(object_path(&object), "")
                                                       : RANK_NONE;
}

/* How many frames are sure to include the user's. */
static unsigned frames_needed(const struct backtrace *trace)
{
    unsigned first = 0;
    while (first < trace->count && rank_at(trace->addresses[first]) != RANK_USER)
        first++;
    if (first == trace->count)
        return first < FRAMES_WITHOUT_USER ? first : FRAMES_WITHOUT_USER;
    unsigned count = first + 1;
    while (count < trace->count && count < first + FRAMES_IN_USERS_MODULE &&
           rank_at(trace->addresses[count]) >= RANK_LIBRARY)
        count++;
    return count;
}

/* False where a frame has changed its size, by alloca: the parent then read no return address. */
static bool branches_from_parent(const struct visit *visit, const struct step *steps, size_t count)
{
    for (size_t i = 0; i < visit->shared; i++)
        if (i >= count || steps[i].slot != visit->parent->steps[i].slot)
            return false;
    return true;
}

static void add_chain(void *argument)
{
    static union {
        struct chain chain;
        char bytes[sizeof(struct chain) + BACKTRACE_LIMIT * sizeof(struct step)];
    } buffer;
    struct chain *chain = &buffer.chain;
    struct visit *visit = argument;
    const struct call *call = visit->call;
    struct backtrace *trace = site_scratch();
    trace->addresses[trace->count++] = call_return_address(call);
    /* nvcc puts no stub around a library's routine, so its caller is the place. */
    bool direct = !python_sites_start() && !visit->whole && !is_cuda_api(call->function) &&
                  rank_at(trace->addresses[0]) == RANK_USER;
    if (!direct)
        take_callers(call, trace, chain->steps);
    if (!visit->whole) {
        unsigned needed = frames_needed(trace);
        needed = needed > visit->shared ? needed : visit->shared + 1;
        trace->count = needed < trace->count ? needed : trace->count;
    }
    uint32_t site = site_add(trace, false);
    if (!site)
        return;
    visit->site = site;
    size_t callers = trace->count - 1;
    chain->steps[callers] = (struct step){&end, (void *)(uintptr_t)site};
    chain->key = visit->key;
    if (!branches_from_parent(visit, chain->steps, callers))
        chain->key = root_key(call, visit->whole);
    store_publish(chain, sizeof *chain + trace->count * sizeof *chain->steps);
    if (direct)
        store_publish_direct(site);
}

static COLD uintptr_t first_visit(const struct call *call, bool whole, uint64_t key,
                                  const struct chain *parent, size_t shared_bytes)
{
    struct visit visit = {call,
                          whole,
                          key,
                          parent,
                          shared_bytes / sizeof(struct step),
                          (uintptr_t)call_return_address(call)};
    if (!store_is_past(whole ? SHARE_FOR_WHOLE_STACKS : SHARE_FOR_ALL))
        store_update(add_chain, &visit);
    /* This visit may have been the one to find the interpreter. */
    uintptr_t in_python = whole ? 0 : python_site();
    return in_python ? in_python : visit.site;
}

/* Compares innermost first: as long as the inner frames match, the next slot is in the stack. */
__attribute__((no_sanitize("address", "thread"))) static inline uintptr_t
find(const struct call *call, bool whole)
{
    uint64_t key = root_key(call, whole);
    const struct chain *parent = NULL;
    size_t shared_bytes = 0;
    for (const struct chain *chain; (chain = store_find(key)); parent = chain) {
        const struct step *step = (const void *)((const char *)chain->steps + shared_bytes);
        while (*step->slot == step->address)
            step++;
        if (step->slot == &end)
            return (uintptr_t)step->address;
        key = store_key(store_key(0, (uintptr_t)step), (uintptr_t)*step->slot);
        shared_bytes = (size_t)((const char *)(step + 1) - (const char *)chain->steps);
    }
    return first_visit(call, whole, key, parent, shared_bytes);
}

uintptr_t native_site(const struct call *call)
{
    return find(call, false);
}

uintptr_t native_site_with_callers(const struct call *call)
{
    return find(call, true);
}
