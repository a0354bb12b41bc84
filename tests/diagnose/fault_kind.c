/* Plays the driver and its kernel module for diagnose/fault_kind.c, and prints what that concludes.
 * Usage: fault_kind STEP..., where a step is NAME=NUMBER,NUMBER,... or assert=TEXT. */
#include "diagnose/fault_kind.h"

#include "state/allocations.h"
#include "state/asserts.h"
#include "state/error_state.h"
#include "state/memory.h"
#include "state/modules.h"
#include "util/names.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { CLIENT = 0xc1d, OBJECT = 0x5c, DESCRIPTOR = 40 };

/* As words at the measured offsets, so that a mistake in cuwhy's structures shows. */
static uint32_t sm_errors[1206] = {[1] = 100}, mmu_faults[18];
static uint32_t sm_size = sizeof sm_errors, sm_status, object = OBJECT;
static uint32_t mmu_size = sizeof mmu_faults, mmu_status, mmu_refused, queries;
static uint64_t mapped_at = 1, mapped_kind;
static struct targets targets;

int __wrap_ioctl(int descriptor, unsigned long request, uint32_t *control)
{
    errno = EDOM;
    if (request != 0xc020462a)
        return -1;
    if (control[2] != 0x83de0328)
        return 0;
    void *reply;
    if (descriptor != DESCRIPTOR || control[0] != CLIENT || control[1] != OBJECT ||
        control[6] != sizeof mmu_faults)
        abort();
    queries++;
    memcpy(&reply, control + 4, sizeof reply);
    memcpy(reply, mmu_faults, sizeof mmu_faults);
    control[6] = mmu_size;
    control[7] = mmu_status;
    return mmu_refused ? -1 : 0;
}

struct memory __wrap_memory_at(const void *address)
{
    return (struct memory){.kind = (uintptr_t)address == mapped_at ? mapped_kind : MEMORY_NOTHING};
}

bool __wrap_module_of_handle(const void *handle, struct module *module)
{
    module->targets = targets;
    return handle;
}

static void read_errors(void)
{
    void *reply = sm_errors;
    uint32_t control[8] = {CLIENT, object, 0x83de030c, [6] = sm_size, sm_status};
    memcpy(control + 4, &reply, sizeof reply);
    if (error_state_ioctl(DESCRIPTOR, 0xc020462a, control) != 0 || errno != EDOM ||
        error_state_ioctl(DESCRIPTOR, 1, (void *)1) != -1 || errno != EDOM)
        abort();
}

static PRINTF(1, 2) void print_as_driver(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    asserts_vfprintf(stderr, format, arguments);
    va_end(arguments);
}

static void gather(int status, bool may_ask_driver)
{
    struct fault_kind kind;
    fault_kind_gather(status, may_ask_driver, &kind);
    printf("%s: %s", kind.name, kind.what.text);
    if (kind.has_page)
        printf(" at 0x%" PRIx64 ", %s", kind.page, kind.where.text);
    if (*kind.meaning.text)
        printf(": %s", kind.meaning.text);
    puts(*kind.advice ? "" : " without advice");
}

static bool set_reply(const char *step, const uint64_t n[3])
{
    if (equal(step, "warp")) {
        sm_errors[2 + 12 * n[0] + 1] = n[1];
    } else if (equal(step, "mmu")) {
        sm_errors[1203] = 1;
        sm_errors[1204] = 0x81002100 | n[0] << 16 | n[1];
    } else if (equal(step, "record")) {
        uint32_t row[] = {n[0], n[0] >> 32, n[2], n[1]};
        memcpy(mmu_faults + (size_t)4 * mmu_faults[16]++, row, sizeof row);
    } else {
        const struct {
            const char *name;
            uint32_t *word;
        } words[] = {{"sm_count", sm_errors + 1}, {"sm_size", &sm_size},
                     {"sm_status", &sm_status},   {"mmu_count", mmu_faults + 16},
                     {"mmu_size", &mmu_size},     {"mmu_status", &mmu_status},
                     {"refuse", &mmu_refused},    {"object", &object}};
        size_t i = 0;
        while (i < COUNT(words) && !equal(step, words[i].name))
            i++;
        if (i == COUNT(words))
            return false;
        *words[i].word = n[0];
    }
    return true;
}

static void run(const char *step, const char *text, const uint64_t n[3])
{
    const void *handle = (const void *)n[0];
    if (equal(step, "read")) {
        read_errors();
    } else if (equal(step, "reopen")) {
        dup2(open("/dev/zero", O_RDONLY), DESCRIPTOR);
    } else if (equal(step, "allocate")) {
        tracker_add(&(struct tracked){.kind = OBJECT_ALLOCATION, .handle = handle, .bytes = n[1]});
    } else if (equal(step, "free")) {
        tracker_drop(OBJECT_ALLOCATION, handle, tracker_serial);
    } else if (equal(step, "mapped") || equal(step, "host")) {
        mapped_at = n[0];
        mapped_kind = equal(step, "host") ? MEMORY_HOST : MEMORY_DEVICE;
    } else if (equal(step, "assert")) {
        print_as_driver("%s\n", text);
    } else if (equal(step, "gather") || equal(step, "documented")) {
        gather((int)n[0], equal(step, "gather"));
    } else if (equal(step, "queries")) {
        printf("%u\n", queries);
    } else if (equal(step, "sticky")) {
        printf("%d\n", error_is_sticky((int)n[0]));
    } else if (equal(step, "cubin") || equal(step, "ptx")) {
        targets_add(&targets, (struct target){n[0], n[1] ? 'a' : '\0',
                                              equal(step, "ptx") ? CODE_PTX : CODE_CUBIN});
    } else if (equal(step, "kernel")) {
        tracker_add(
            &(struct tracked){.kind = OBJECT_KERNEL, .handle = &targets, .details = strdup(text)});
    } else if (equal(step, "note")) {
        puts(trap_build_note(&targets, (int)n[0]).text);
    } else if (!set_reply(step, n)) {
        abort();
    }
}

int main(int argc, char **argv)
{
    dup2(open("/dev/null", O_RDONLY), DESCRIPTOR);
    for (int i = 1; i < argc; i++) {
        char *text = argv[i], *step = strsep(&text, "="), *rest = text;
        uint64_t numbers[3] = {0};
        for (size_t at = 0; at < COUNT(numbers) && rest && *rest; at++, rest += *rest == ',')
            numbers[at] = strtoull(rest, &rest, 0);
        run(step, text ? text : "", numbers);
    }
}
