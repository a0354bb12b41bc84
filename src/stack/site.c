#include "stack/site.h"

#include "loader/objects.h"
#include "stack/call_site.h"
#include "stack/ownership.h"
#include "util/names.h"
#include "util/numbers.h"

#include <inttypes.h>

/* Another module may later be loaded at the same address, so each address comes with its module. */
struct native_frame {
    void *address;
    uint64_t module;
};

/* The Python frames and their names follow the native ones. */
struct site {
    void *return_address; /* first, for call_site_of */
    const void *interpreter;
    uint16_t native_count, python_count, names_length, backward;
    uint32_t label; /* a record with "module+0x1a2b", which outlives the module */
    struct native_frame native[];
};

struct backtrace *site_scratch(void)
{
    static struct backtrace trace;
    trace.count = trace.python.count = trace.python.names_length = 0;
    trace.python.interpreter = NULL;
    return &trace;
}

static uint64_t module_key(bool found, const struct object *object)
{
    return found ? object_key(object) : 0;
}

/* Names the first frame outside CUDA's libraries. */
static struct phrase label_of(void *const *addresses, unsigned count)
{
    struct phrase label = phrase("%p", addresses[0]);
    struct object object;
    for (unsigned i = 0; i < count && object_at((char *)addresses[i] - 1, &object); i++) {
        bool outside = rank_of_module(object_path(&object), "") != RANK_NONE;
        if (outside || !i)
            label = phrase("%.128s+0x%" PRIxPTR, file_name(object_path(&object)),
                           (uintptr_t)addresses[i] - 1 - object.elf.base);
        if (outside)
            break;
    }
    return label;
}

static size_t padded(char *bytes, size_t size)
{
    size_t whole = (size_t)round_up((int64_t)size, sizeof(uint64_t));
    memset(bytes + size, 0, whole - size);
    return whole;
}

uint32_t site_add(const struct backtrace *trace, bool backward)
{
    static union {
        struct site site;
        char bytes[sizeof(struct site) + BACKTRACE_LIMIT * sizeof(struct native_frame) +
                   sizeof(struct python_stack)];
    } buffer;
    const struct python_stack *python = &trace->python;
    struct site *site = memset(&buffer, 0, sizeof *site);
    site->interpreter = python->interpreter;
    site->native_count = trace->count;
    site->python_count = python->count;
    site->names_length = python->names_length;
    site->backward = backward;
    if (trace->count) {
        struct phrase label = label_of(trace->addresses, trace->count);
        site->return_address = trace->addresses[0];
        site->label = store_add(label.text, padded(label.text, strlen(label.text) + 1));
        if (!site->label)
            return 0;
    }
    for (unsigned i = 0; i < trace->count; i++) {
        struct object object;
        bool found = object_of_code((char *)trace->addresses[i] - 1, &object);
        site->native[i] = (struct native_frame){trace->addresses[i], module_key(found, &object)};
    }
    char *end = (char *)(site->native + trace->count);
    end = mempcpy(end, python->frames, python->count * sizeof *python->frames);
    end = mempcpy(end, python->names, python->names_length);
    return store_add(site, padded(buffer.bytes, (size_t)(end - buffer.bytes)));
}

/* NULL for a bare return address. */
static const struct site *record_of(uintptr_t site)
{
    return site < STORE_WORDS ? store_record(site) : NULL;
}

bool call_site_is_backward(uintptr_t site)
{
    return record_of(site) && record_of(site)->backward;
}

static bool is_still_loaded(const struct native_frame *frame)
{
    struct object object;
    return module_key(object_at((char *)frame->address - 1, &object), &object) == frame->module;
}

void call_site_backtrace(uintptr_t site, struct backtrace *trace)
{
    const struct site *record = record_of(site);
    struct python_stack *python = &trace->python;
    trace->count = python->count = python->names_length = 0;
    python->interpreter = NULL;
    if (!record) {
        trace->addresses[trace->count++] = (void *)site;
        return;
    }
    for (unsigned i = 0; i < record->native_count && is_still_loaded(&record->native[i]); i++)
        trace->addresses[trace->count++] = record->native[i].address;
    const struct python_frame *frames = (const void *)(record->native + record->native_count);
    python->interpreter = record->interpreter;
    python->count = record->python_count;
    python->names_length = record->names_length;
    memcpy(python->frames, frames, python->count * sizeof *frames);
    memcpy(python->names, frames + python->count, python->names_length);
}

/* From worst to best. */
enum quality { NOTHING, FRAMEWORK_FUNCTION, USER_FUNCTION, FRAMEWORK_LINE, USER_LINE };

struct search {
    const char *interpreter;
    enum quality quality;
    struct phrase place;
    struct phrase stub; /* the last __device_stub, until its host wrapper or a caller is seen */
};

/* nvcc's host wrapper has the kernel's name, which is mangled into that of the stub that it calls.
 * The wrapper may have left no frame, so it is not enough to skip the stub's caller. */
static bool is_host_wrapper(const struct stack_frame *frame, const char *stub)
{
    struct phrase name = frame_name(frame);
    name.text[strcspn(name.text, "<")] = '\0';
    const char *colon = strrchr(name.text, ':'), *last = colon ? colon + 1 : name.text;
    return *last && strstr(stub, phrase("%zu%s", strlen(last), last).text);
}

static void offer(struct search *search, enum quality quality, const struct stack_frame *frame)
{
    if (quality <= search->quality)
        return;
    search->quality = quality;
    search->place =
        quality >= FRAMEWORK_LINE
            ? phrase("%.140s:%d", file_name(frame->file), frame->line)
            : phrase("%.90s in %.60s", frame_name(frame).text, file_name(frame->module));
}

static bool wants_names(const char *module, void *context)
{
    const struct search *search = context;
    return search->quality < USER_LINE && rank_of_module(module, search->interpreter) == RANK_USER;
}

static void consider(const struct stack_frame *frame, void *context)
{
    struct search *search = context;
    if (frame_is_python(frame)) {
        bool users = rank_of_python(frame->file, frame->function) == RANK_USER;
        offer(search, users ? USER_LINE : FRAMEWORK_LINE, frame);
        return;
    }
    if (!frame->function)
        return;
    if (is_cuda_machinery(frame) || (!frame->file && function_find(frame->function))) {
        if (strstr(frame->function, "__device_stub__Z"))
            search->stub = phrase("%s", frame->function);
        /* What had no line and came before is CUDA's too. */
        if (search->quality < FRAMEWORK_LINE)
            search->quality = NOTHING;
        return;
    }
    bool is_wrapper = is_host_wrapper(frame, search->stub.text),
         has_line = frame->file && frame->line;
    *search->stub.text = '\0';
    enum rank rank = is_wrapper ? RANK_NONE : rank_of_native(frame);
    if (rank == RANK_USER)
        offer(search, has_line ? USER_LINE : USER_FUNCTION, frame);
    else if (rank == RANK_FRAMEWORK_SOURCE)
        offer(search, FRAMEWORK_FUNCTION, frame);
}

struct phrase call_site_place(uintptr_t site)
{
    struct backtrace trace;
    call_site_backtrace(site, &trace);
    struct search search = {.interpreter = backtrace_interpreter(&trace)};
    backtrace_visit_naming(&trace, wants_names, consider, &search);
    if (search.quality)
        return search.place;
    return record_of(site) ? phrase("%s", (const char *)store_record(record_of(site)->label))
                           : label_of(trace.addresses, 1);
}
