/* cuwhy cannot use the program's unwinder: it follows frames that a JIT compiler has registered,
 * and aborts on LuaJIT's, which describe no caller. So cuwhy links a hidden copy of LLVM's
 * libunwind (or else of GCC's unwinder), and a backtrace ends at generated code. */
#include "stack/unwind.h"

#include "loader/find_object.h"
#include "loader/objects.h"

#include <string.h>
#include <unwind.h>

/* .eh_frame_hdr as every linker writes it. The table holds offsets from its start, by function. */
struct eh_frame_header {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    int32_t eh_frame;
    uint32_t count;
    struct {
        int32_t function, fde;
    } table[];
};

struct fde {
    uint32_t length, cie;
    int32_t function; /* from this field */
    uint32_t size;
};

enum { PCREL_SDATA4 = 0x1b, UDATA4 = 0x03, DATAREL_SDATA4 = 0x3b };

static bool has_fde(const struct eh_frame_header *header, const char *address)
{
    const char *base = (const char *)header;
    if (header->version != 1 || header->pointer_encoding != PCREL_SDATA4 ||
        header->count_encoding != UDATA4 || header->table_encoding != DATAREL_SDATA4)
        return false;
    uint32_t low = 0, high = header->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (base + header->table[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return false;
    const struct fde *fde = (const void *)(base + header->table[low - 1].fde);
    const char *function = base + header->table[low - 1].function;
    return (const char *)&fde->function + fde->function == function &&
           (size_t)(address - function) < fde->size;
}

/* Stands in for _dl_find_object, and fails for an address without an FDE. libunwind would otherwise
 * scan .eh_frame for a terminator, which ld.so and -nostartfiles objects lack. */
static int find_object(const void *address, struct found_object *found)
{
    struct object object;
    if (!object_of_code(address, &object))
        return -1;
    *found = (struct found_object){.start = (void *)object.start, .end = (void *)object.end};
    for (unsigned i = 0; i < object.header_count; i++)
        if (object.headers[i].p_type == PT_GNU_EH_FRAME)
            found->eh_frame_header = (const void *)(object.elf.base + object.headers[i].p_vaddr);
    return found->eh_frame_header && has_fde(found->eh_frame_header, address) ? 0 : -1;
}

/* The build renames libunwind's calls of dlsym and dl_iterate_phdr to these two. The real ones
 * would clear the program's dlerror, and take the loader's locks. */
void *unwinder_dlsym(void *handle, const char *name)
{
    (void)handle;
    return strcmp(name, "_dl_find_object") == 0 ? (void *)find_object : NULL;
}

int unwinder_iterate_phdr(void *visit, void *context)
{
    (void)visit, (void)context;
    return 0;
}

struct walk {
    void **addresses, **stack_pointers;
    unsigned count, limit;
};

static _Unwind_Reason_Code add_address(struct _Unwind_Context *frame, void *context)
{
    struct walk *walk = context;
    void *address = (void *)_Unwind_GetIP(frame);
    if (walk->stack_pointers)
        walk->stack_pointers[walk->count] = (void *)_Unwind_GetCFA(frame);
    if (address)
        walk->addresses[walk->count++] = address;
    return address && walk->count < walk->limit ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void walk_stack(void *walk)
{
    _Unwind_Backtrace(add_address, walk);
}

unsigned unwind(void **addresses, void **stack_pointers, unsigned limit)
{
    struct walk walk = {.addresses = addresses, .stack_pointers = stack_pointers, .limit = limit};
#ifdef WITH_LIBUNWIND
    walk_stack(&walk);
#else
    /* GCC's unwinder may call dl_iterate_phdr. */
    with_loader_lock(walk_stack, &walk);
#endif
    return walk.count;
}
