/* Preloaded behind cuwhy, this takes it out of a running process at SIGUSR1 and puts it back at
 * SIGUSR2, so that a process can be its own baseline. While it is out, each GOT entry or other
 * variable that held a stub holds the real function. A thunk whose address is on the heap jumps
 * straight to it. SWITCH_OFFSETS holds where `thunks`, `thunk_routes` and `bindings` are in the
 * library, in hexadecimal. x86-64 only. */
#include "interpose/stubs.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HOLDER_LIMIT = 16384 };

static struct holder {
    void **place, *ours, *real;
} holders[HOLDER_LIMIT];
static unsigned holder_count;
static uintptr_t cuwhys_base, cuwhys_thunks;
static struct route *cuwhys_routes;
static struct binding **cuwhys_bindings;

static bool is_switched(const struct route *route)
{
    return route && route->callee.real && route->role != ROLE_PROC_ADDRESS;
}

static void add_holder(void **place, void *real, int access)
{
    uintptr_t page_size = (uintptr_t)getpagesize();
    if (holder_count == HOLDER_LIMIT || mprotect((void *)((uintptr_t)place & -page_size), page_size,
                                                 PROT_READ | PROT_WRITE | access) != 0)
        abort();
    holders[holder_count++] = (struct holder){place, *place, real};
}

/* An export is `mov $slot, %r11d; jmp`, and lies before the thunks. */
static const struct route *route_at(uintptr_t address)
{
    const unsigned char *code = (const void *)address;
    unsigned slot;
    if (address <= cuwhys_base || address % THUNK_SIZE ||
        address >= cuwhys_thunks + (uintptr_t)THUNK_SLOTS * THUNK_SIZE)
        return NULL;
    if (address >= cuwhys_thunks)
        return &cuwhys_routes[(address - cuwhys_thunks) / THUNK_SIZE];
    if (code[0] != 0x41 || code[1] != 0xbb)
        return NULL;
    memcpy(&slot, code + 2, sizeof slot);
    return slot < EXPORT_SLOTS && cuwhys_bindings[slot] ? &cuwhys_bindings[slot]->route : NULL;
}

static void consider(void **place)
{
    const struct route *route = route_at((uintptr_t)*place);
    if (is_switched(route))
        add_holder(place, route->callee.real, 0);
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

/* Its first instruction becomes `jmp *real(%rip)`. */
static void add_thunk(unsigned thunk)
{
    enum { JUMP_BY_RIP = 0x25ff, JUMP_BYTES = 6 };
    uintptr_t code = cuwhys_thunks + (uintptr_t)thunk * THUNK_SIZE;
    uint32_t distance =
        (uint32_t)((uintptr_t)&cuwhys_routes[thunk].callee.real - code - JUMP_BYTES);
    if (is_switched(&cuwhys_routes[thunk]))
        add_holder((void **)code, (void *)(JUMP_BY_RIP | (uintptr_t)distance << 16), PROT_EXEC);
}

static void find_holders(void)
{
    dl_iterate_phdr(search_object, NULL);
    for (unsigned thunk = 0; thunk < THUNK_SLOTS; thunk++)
        add_thunk(thunk);
}

/* One store changes a holder, so a thread may be anywhere. The first signal follows a warm-up. */
static void flip(int signal)
{
    if (!holder_count)
        find_holders();
    for (const struct holder *holder = holders; holder < holders + holder_count; holder++) {
        void *now = *holder->place;
        void *wanted = signal == SIGUSR1 ? holder->real : holder->ours;
        if (now != wanted && (now == holder->real || now == holder->ours))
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
}
