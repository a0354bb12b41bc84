/* Preloaded behind cuwhy, this takes it out of a running process at SIGUSR1 and puts it back at
 * SIGUSR2, so that a process can be its own baseline. Out, each import slot or other variable that
 * held a thunk holds the real function, and no instruction of cuwhy's runs. An export, or a thunk
 * that is held on the heap, still runs its stub. SIGRTMIN puts least_shim.h in its place.
 * SWITCH_OFFSETS holds where `thunks`, `thunk_routes` and `bindings` are in the library, in
 * hexadecimal. */
#include "least_shim.h"
#include "preload/routes.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HOLDER_LIMIT = 16384 };

static struct holder {
    void **place, *ours, *real, *shim;
} holders[HOLDER_LIMIT];
static unsigned holder_count;
static void *shims[THUNK_SLOTS];
static uintptr_t cuwhys_base, cuwhys_thunks;
static struct route *cuwhys_routes;
static struct binding **cuwhys_bindings;

static bool is_switched(const struct route *route)
{
    return route->real && route->role != ROLE_PROC_ADDRESS;
}

static struct holder *add_holder(void **place, void *real, int access)
{
    uintptr_t page_size = (uintptr_t)getpagesize();
    if (holder_count == HOLDER_LIMIT || mprotect((void *)((uintptr_t)place & -page_size), page_size,
                                                 PROT_READ | PROT_WRITE | access) != 0)
        abort();
    holders[holder_count] = (struct holder){place, *place, real, real};
    return &holders[holder_count++];
}

static void consider(void **place)
{
    uintptr_t distance = (uintptr_t)*place - cuwhys_thunks, thunk = distance / THUNK_SIZE;
    if (thunk < THUNK_SLOTS && distance % THUNK_SIZE == 0 && is_switched(&cuwhys_routes[thunk]))
        add_holder(place, cuwhys_routes[thunk].real, 0)->shim = shims[thunk];
}

static int search_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (unsigned i = 0; i < object->dlpi_phnum && object->dlpi_addr != cuwhys_base; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr, size_of_word = sizeof(void *);
        bool is_this_switch = (uintptr_t)holders - start < segment->p_memsz;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W) || is_this_switch)
            continue;
        for (uintptr_t at = start & -size_of_word; at < start + segment->p_memsz;
             at += size_of_word)
            consider((void **)at);
    }
    return 0;
}

static void add_route(struct route *route)
{
    if (is_switched(route))
        add_holder((void **)&route->entry, route->real, 0);
}

/* Its jump, after `lea route, %rax`, becomes `jmp *real(%rax)`. Only x86-64 uses such thunks. */
static void add_direct_thunk(unsigned thunk)
{
    enum { LEA_BYTES = 7, JUMP_BY_RAX = 0x60ff };
    if (is_switched(&cuwhys_routes[thunk]))
        add_holder((void **)(cuwhys_thunks + (uintptr_t)thunk * THUNK_SIZE + LEA_BYTES),
                   (void *)(JUMP_BY_RAX | offsetof(struct route, real) << 16), PROT_EXEC);
}

static void find_holders(void)
{
    for (unsigned thunk = 0; thunk < THUNK_SLOTS; thunk++)
        if (is_switched(&cuwhys_routes[thunk]))
            shims[thunk] =
                least_shim(cuwhys_routes[thunk].real, cuwhys_routes[thunk].function->stack_words);
    dl_iterate_phdr(search_object, NULL);
    for (unsigned thunk = 0; thunk < DIRECT_THUNKS; thunk++)
        add_direct_thunk(thunk);
    for (unsigned thunk = DIRECT_THUNKS; thunk < THUNK_SLOTS; thunk++)
        add_route(&cuwhys_routes[thunk]);
    for (unsigned slot = 0; slot < EXPORT_SLOTS; slot++)
        for (struct binding *binding = cuwhys_bindings[slot]; binding; binding = binding->next)
            add_route(&binding->route);
}

/* One store changes a holder, so a thread may be anywhere. The first signal follows a warm-up. */
static void flip(int signal)
{
    if (!holder_count)
        find_holders();
    for (const struct holder *holder = holders; holder < holders + holder_count; holder++) {
        void *now = *holder->place;
        void *wanted = signal == SIGUSR1   ? holder->real
                       : signal == SIGUSR2 ? holder->ours
                                           : holder->shim;
        if (now != wanted && (now == holder->real || now == holder->ours || now == holder->shim))
            *holder->place = wanted;
    }
}

__attribute__((constructor)) static void prepare(void)
{
    char *offsets = getenv("SWITCH_OFFSETS");
    void *inside = dlsym(RTLD_DEFAULT, "cuwhy_set_phase");
    Dl_info cuwhy;
    if (!offsets || !inside || !dladdr(inside, &cuwhy))
        abort();
    cuwhys_base = (uintptr_t)cuwhy.dli_fbase;
    cuwhys_thunks = cuwhys_base + strtoul(offsets, &offsets, 16);
    cuwhys_routes = (void *)(cuwhys_base + strtoul(offsets, &offsets, 16));
    cuwhys_bindings = (void *)(cuwhys_base + strtoul(offsets, NULL, 16));
    struct sigaction action = {.sa_handler = flip, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    sigaction(SIGRTMIN, &action, NULL);
}
