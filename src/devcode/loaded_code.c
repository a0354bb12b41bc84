#include "devcode/loaded_code.h"

#include "devcode/fatbin_format.h"
#include "devcode/ptx_image.h"
#include "loader/objects.h"
#include "util/registry.h"
#include "util/safe_read.h"

static struct registry skipped = REGISTRY(bool, 256);

/* The device linker writes no PTX. For another GPU, the driver links the objects again. */
static void add_relocatable(const struct fatbin_wrapper *wrapper, struct targets *targets)
{
    const void *fatbin;
    for (unsigned i = 0; i < MOST_RELOCATABLE_FATBINS; i++) {
        if (!read_image_in_memory(wrapper->relocatable, i * sizeof fatbin, &fatbin,
                                  sizeof fatbin) ||
            !fatbin)
            return;
        fatbin_targets(read_image_in_memory, fatbin, targets, NULL);
    }
}

static bool read_wrapper(const void *image, struct targets *targets, bool *empty)
{
    struct fatbin_wrapper wrapper;
    if (!safe_read(&wrapper, image, sizeof wrapper) || wrapper.magic != FATBIN_WRAPPER_MAGIC)
        return false;
    if (fatbin_targets(read_image_in_memory, wrapper.fatbin, targets, empty) &&
        wrapper.version == WRAPPER_OF_LINKED_CODE)
        add_relocatable(&wrapper, targets);
    return true;
}

void device_code_targets(const void *image, struct targets *targets)
{
    if (!read_wrapper(image, targets, NULL))
        image_targets(read_image_in_memory, image, targets);
}

static void count_fatbin(const void *wrapper, int sm, struct device_code *code)
{
    struct targets targets = {0};
    bool empty = false;
    if (!read_wrapper(wrapper, &targets, &empty) || empty || !targets.count)
        return;
    for (unsigned i = 0; i < targets.count; i++)
        targets_add(&code->targets, targets.list[i]);
    enum code_fit fit = targets_fit(&targets, sm);
    code->fatbins++;
    code->with_machine_code += fit == CODE_FIT_NATIVE || fit == CODE_FIT_UNCERTAIN;
    code->unusable += fit == CODE_FIT_NONE;
}

/* Uses safe_read, because the program may have protected some of its data with mprotect. */
static void scan_range(uintptr_t start, uintptr_t end, int sm, struct device_code *code)
{
    uint64_t page[4096 / sizeof(uint64_t)];
    for (uintptr_t at = start & -sizeof page; at < end; at += sizeof page) {
        bool readable = safe_read(page, (const void *)at, sizeof page);
        for (size_t i = 0; readable && i < COUNT(page); i++)
            if ((uint32_t)page[i] == FATBIN_WRAPPER_MAGIC)
                count_fatbin((const uint64_t *)at + i, sm, code);
    }
}

void device_code_scan(const void *address, int sm, struct device_code *code)
{
    struct object object;
    *code = (struct device_code){.path = ""};
    if (!object_at(address, &object))
        return;
    code->path = object_path(&object);
    for (unsigned i = 0; i < object.header_count; i++) {
        const ElfW(Phdr) *segment = &object.headers[i];
        uintptr_t start = object.elf.base + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            scan_range(start, start + segment->p_filesz, sm, code);
    }
}

void device_code_skip_scan(const void *address)
{
    struct object object;
    if (object_at(address, &object))
        registry_put(&skipped, object.headers, &(bool){true});
}

bool device_code_is_skipped(const void *address)
{
    struct object object;
    bool noted;
    return object_at(address, &object) && registry_get(&skipped, object.headers, &noted);
}
