#include "state/error_state.h"

#include "util/lock.h"
#include "util/macros.h"
#include "util/safe_read.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#define CONTROL_REQUEST 0xc020462au
#define READ_SM_ERRORS 0x83de030cu
#define READ_MMU_FAULTS 0x83de0328u

struct control {
    uint32_t client, object, command, flags;
    void *reply;
    uint32_t size, status;
};

struct sm_error {
    uint32_t global_status, warp_status, unused[4];
    uint64_t address, pc, unused_too;
};

struct sm_errors {
    uint32_t channel, count;
    struct sm_error rows[100];
    uint32_t unused;
    uint8_t has_mmu_fault;
    uint32_t mmu_fault, first_sm;
};

struct mmu_faults {
    struct {
        uint64_t address;
        uint32_t type, access;
    } rows[4];
    uint32_t count;
};

_Static_assert(sizeof(struct sm_errors) == 4824 && sizeof(struct mmu_faults) == 72, "RM's sizes");

static struct lock lock;
static struct {
    bool any;
    bool in_doubt; /* a reply was malformed, two disagreed, or a second context has faulted */
    int descriptor;
    struct stat file;
    uint32_t client, object;
    enum fault_cause cause;
    enum fault_access access;
    bool is_answered;
    struct error_state answer;
} heard;

static void take_lock(void)
{
    if (!lock_take(&lock))
        heard.in_doubt = true;
}

static enum fault_access access_of(uint32_t code)
{
    enum { READ, WRITE, STRONG_ATOMIC, PREFETCH, WEAK_ATOMIC };
    if (code == WRITE || code == STRONG_ATOMIC || code == WEAK_ATOMIC)
        return ACCESS_WRITE;
    return code == READ ? ACCESS_READ : ACCESS_UNKNOWN;
}

/* Other types are faults on a page that is mapped, such as a write to a read-only one. */
static bool is_unmapped(uint32_t type)
{
    enum { NO_DIRECTORY_ENTRY = 0, NO_TABLE_ENTRY = 2 };
    return type == NO_DIRECTORY_ENTRY || type == NO_TABLE_ENTRY;
}

/* No header gives these codes. They were measured on sm_90 with tests/gpu/fault_kinds.cu. */
static enum fault_cause warp_cause(const struct sm_error *error)
{
    enum { OUT_OF_RANGE = 0x0e, ABOVE_STACK = 0x2, BELOW_STACK = 0x3, SHARED = 0xc };
    if ((error->warp_status & 0xffff) != OUT_OF_RANGE)
        return CAUSE_UNKNOWN;
    switch (error->warp_status >> 24) {
    case ABOVE_STACK:
        return CAUSE_LOCAL_RANGE;
    case BELOW_STACK:
        return CAUSE_STACK_OVERFLOW;
    case SHARED:
        return CAUSE_SHARED_RANGE;
    default:
        return CAUSE_UNKNOWN;
    }
}

static void note_cause(enum fault_cause cause)
{
    heard.in_doubt |= heard.cause != CAUSE_NO_ERROR && heard.cause != cause;
    heard.cause = cause;
}

/* The driver reads a GPU of more than 100 SMs in several calls. */
static void note_errors(const struct sm_errors *errors)
{
    for (unsigned i = 0; i < errors->count; i++)
        if (errors->rows[i].warp_status & 0xffff)
            note_cause(warp_cause(&errors->rows[i]));
    if (!errors->has_mmu_fault)
        return;
    enum fault_access access = access_of(errors->mmu_fault >> 16 & 0xf);
    heard.access =
        heard.cause == CAUSE_NO_ERROR || heard.access == access ? access : ACCESS_UNKNOWN;
    note_cause(is_unmapped(errors->mmu_fault & 0x1f) ? CAUSE_UNMAPPED : CAUSE_UNKNOWN);
}

static __attribute__((noinline)) void overhear(int descriptor, const struct control *control)
{
    const struct sm_errors *errors = control->reply;
    int saved_errno = errno;
    take_lock();
    if (!heard.any) {
        heard.any = true;
        heard.cause = CAUSE_NO_ERROR;
        heard.descriptor = descriptor;
        heard.client = control->client;
        heard.object = control->object;
        heard.in_doubt |= fstat(descriptor, &heard.file) != 0;
    }
    if (control->client != heard.client || control->object != heard.object || control->status ||
        control->size != sizeof *errors || !is_readable(errors, sizeof *errors) || !errors->count ||
        errors->count > COUNT(errors->rows))
        heard.in_doubt = true;
    else
        note_errors(errors);
    heard.is_answered = false;
    lock_release(&lock);
    errno = saved_errno;
}

int error_state_ioctl(int descriptor, unsigned long request, void *argument)
{
    int result = ioctl(descriptor, request, argument);
    /* The request encodes the argument's size, and success proves that it can be read. */
    const struct control *control = argument;
    if ((uint32_t)request == CONTROL_REQUEST && result == 0 && control &&
        control->command == READ_SM_ERRORS)
        overhear(descriptor, control);
    return result;
}

/* The descriptor's number may have been closed and reused since. */
static bool is_same_file(void)
{
    struct stat file;
    return fstat(heard.descriptor, &file) == 0 && file.st_dev == heard.file.st_dev &&
           file.st_ino == heard.file.st_ino;
}

static void ask_for_page(struct error_state *state)
{
    struct mmu_faults faults = {0};
    struct control control = {.client = heard.client,
                              .object = heard.object,
                              .command = READ_MMU_FAULTS,
                              .reply = &faults,
                              .size = sizeof faults};
    if (!is_same_file() || ioctl(heard.descriptor, CONTROL_REQUEST, &control) != 0 ||
        control.status || control.size != sizeof faults || faults.count > COUNT(faults.rows))
        return;
    state->has_page = faults.count > 0;
    state->page = faults.rows[0].address;
    for (unsigned i = 0; i < faults.count; i++) {
        if (!is_unmapped(faults.rows[i].type) || faults.rows[i].address % FAULT_PAGE_BYTES)
            state->has_page = false;
        if (access_of(faults.rows[i].access) != state->access)
            state->access = ACCESS_UNKNOWN;
        /* The lowest is the closest to where a run past the end of an allocation began. */
        if (faults.rows[i].address < state->page)
            state->page = faults.rows[i].address;
    }
}

struct error_state error_state_read(void)
{
    int saved_errno = errno;
    take_lock();
    if (!heard.is_answered) {
        heard.answer = (struct error_state){.cause = heard.in_doubt ? CAUSE_UNKNOWN : heard.cause};
        if (heard.answer.cause == CAUSE_UNMAPPED) {
            heard.answer.access = heard.access;
            ask_for_page(&heard.answer);
        }
        heard.is_answered = true;
    }
    struct error_state answer = heard.answer;
    lock_release(&lock);
    errno = saved_errno;
    return answer;
}
