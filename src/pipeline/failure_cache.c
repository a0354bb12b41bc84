#include "pipeline/failure_cache.h"

#include "stack/return_slots.h"
#include "util/clock.h"
#include "util/names.h"
#include "util/numbers.h"
#include "util/pages.h"
#include "util/safe_read.h"

enum { ENTRIES = 256, PROBES = 4 };

/* State outside the key, such as free memory, can change. So entries expire after this long. */
enum { LIFETIME = 50 * MILLISECOND };

struct cached_failure {
    uint64_t key;
    int64_t expires;
    bool under_python; /* then the explanation is under another key, which has the Python frames too
                        */
    struct return_slots stack;
    struct explanation explanation;
};

/* The call, where it is on the stack, how it failed, and which of its pointers are NULL. */
static uint64_t loose_key(const struct thread *thread, const struct call *call)
{
    const struct nested_calls *inside = &thread->nested;
    uint64_t key = hash_mix(hash_mix((uintptr_t)call->function, (uintptr_t)call->frame),
                            (uintptr_t)call_return_address(call));
    key = hash_mix(hash_mix(key, (uint64_t)call->status), (uintptr_t)call->injected);
    if (inside->failure_count)
        key = hash_mix(
            key, (uint64_t)inside->failures[(inside->failure_count - 1) % INNER_LIMIT].call.status);
    if (call->role == ROLE_LAUNCH)
        key = hash_mix(key, (uintptr_t)thread_launched_kernel(thread, call));
    FOR_EACH_PARAMETER (parameter, call->function)
        if (is_pointer(parameter->type))
            key = key * 2 + !argument_pointer(call, parameter) + (key >> 63);
    return key;
}

/* Some libraries' arguments are in their descriptors, and a kernel's name is in its string. */
static uint64_t hash_contents(uint64_t key, const struct call *call,
                              const struct parameter *parameter)
{
    uint64_t words[32];
    const struct library_descriptor *library = library_of(call->function);
    const char *name = parameter_name(parameter);
    const void *address = argument_pointer(call, parameter);
    size_t size = library->descriptor_size ? library->descriptor_size(parameter) : 0;
    size = size < sizeof words ? size : sizeof words;
    if (equal(name, "name") && safe_read_string((char *)words, sizeof words, address))
        return hash_text(key, (char *)words);
    if (size && safe_read(words, address, size))
        for (size_t i = 0; i < size / sizeof *words; i++)
            key = hash_mix(key, words[i]);
    return key;
}

/* The loose key, plus the call's sizes, options and pointer alignments. */
static uint64_t exact_key(uint64_t key, const struct call *call)
{
    enum { ALIGNMENT_BITS = 15 };
    bool has_contents =
        library_of(call->function)->descriptor_size || call->role == ROLE_KERNEL_LOOKUP;
    if (call->role == ROLE_LAUNCH) {
        struct launch launch;
        launch_decode(call, &launch);
        return launch_hash(key, &launch);
    }
    FOR_EACH_PARAMETER (parameter, call->function)
        if (is_pointer(parameter->type) && has_contents)
            key = hash_contents(hash_mix(key, call->frame[parameter->word] & ALIGNMENT_BITS), call,
                                parameter);
        else if (is_pointer(parameter->type))
            key = hash_mix(key, call->frame[parameter->word] & ALIGNMENT_BITS);
        else if (parameter->type.kind <= KIND_ENUM)
            key = hash_mix(key, (uint64_t)argument_integer(call, parameter));
    return hash_mix(key, 0);
}

static bool ignores_arguments(const struct finding *finding)
{
    return finding->dead_context || listed("handle.null,inject.failure", finding->rule);
}

static const struct cached_failure *find(const struct thread *thread, uint64_t key, int64_t now)
{
    for (uint64_t probe = 0; probe < PROBES; probe++) {
        const struct cached_failure *known = &thread->failure_cache[(key + probe) % ENTRIES];
        if (known->key == key && now < known->expires && return_slots_hold(&known->stack))
            return known;
    }
    return NULL;
}

static uint64_t with_python(uint64_t key, const struct return_slots *stack)
{
    return hash_mix(key + 1, python_position(stack->addresses, stack->count));
}

const struct explanation *failure_cache_find(const struct thread *thread, const struct call *call)
{
    if (!thread->failure_cache)
        return NULL;
    int64_t now = time_running();
    uint64_t key = loose_key(thread, call);
    const struct cached_failure *known = find(thread, hash_mix(key, 1), now);
    if (!known)
        known = find(thread, exact_key(key, call), now);
    if (known && known->under_python)
        known = find(thread, with_python(known->key, &known->stack), now);
    return known ? &known->explanation : NULL;
}

/* Takes the place of the same failure, or else of the entry that expires first. */
static void keep(struct thread *thread, uint64_t key, const struct return_slots *stack,
                 const struct explanation *explanation)
{
    struct cached_failure *entry = (struct cached_failure *)find(thread, key, 0);
    bool is_new = !entry;
    for (uint64_t probe = 0; probe < PROBES && is_new; probe++) {
        struct cached_failure *other = &thread->failure_cache[(key + probe) % ENTRIES];
        entry = !entry || other->expires < entry->expires ? other : entry;
    }
    /* Mark the entry invalid until it is complete, in case a signal handler calls longjmp. */
    entry->expires = 0;
    atomic_signal_fence(memory_order_seq_cst);
    entry->key = key;
    entry->under_python = !explanation;
    entry->stack = *stack;
    if (explanation)
        entry->explanation = *explanation;
    atomic_signal_fence(memory_order_seq_cst);
    entry->expires = time_running() + LIFETIME;
}

void failure_cache_add(struct thread *thread, const struct facts *facts,
                       const struct explanation *explanation)
{
    const struct call *call = facts->call;
    if (!thread->failure_cache &&
        !(thread->failure_cache = pages_get(ENTRIES * sizeof *thread->failure_cache)))
        return;
    struct return_slots stack;
    return_slots_find((void *const *)&call->frame[FRAME_RETURN_ADDRESS], &facts->backtrace, &stack);
    uint64_t key = loose_key(thread, call);
    key = ignores_arguments(&explanation->finding) ? hash_mix(key, 1) : exact_key(key, call);
    if (facts->backtrace.python.count) {
        keep(thread, key, &stack, NULL);
        key = with_python(key, &stack);
    }
    keep(thread, key, &stack, explanation);
}

void failure_cache_after_fork(void)
{
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread->failure_cache)
            pages_free(thread->failure_cache, ENTRIES * sizeof *thread->failure_cache);
        thread->failure_cache = NULL;
    }
}
