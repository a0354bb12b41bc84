#include "diagnose/fault_kind.h"

#include "state/allocations.h"
#include "state/asserts.h"
#include "state/error_state.h"
#include "state/memory.h"
#include "state/modules.h"
#include "util/lock.h"
#include "util/names.h"

#include <cuda.h>
#include <inttypes.h>
#include <stdio.h>

/* Older headers lack these. */
enum { CONTAINED = 226, TENSOR_MEMORY_LEAK = 721 };

struct wording {
    const char *name, *what, *advice;
};

#define CHECK_INDICES "check the indices and sizes given to this kernel"
#define CHECK_HARDWARE "look for Xid errors in dmesg, and run nvidia-smi -q"
#define CHECK_STACK                                                                             \
    "recurse less, or raise cudaLimitStackSize; a negative index into a local array looks the " \
    "same"

/* Each status that cuda.h says ends the context, and the two uncorrectable hardware errors. */
static const struct {
    int status;
    struct wording wording;
} sticky_errors[] = {
    {CUDA_ERROR_ILLEGAL_ADDRESS, {"illegal-address", "accessed an illegal address", CHECK_INDICES}},
    {CUDA_ERROR_MISALIGNED_ADDRESS,
     {"misaligned", "made a misaligned access",
      "check each cast to a wider type: an address must be a multiple of the size accessed"}},
    {CUDA_ERROR_ASSERT,
     {"assert", "failed an assert", "fix what the assert tests, often an index"}},
    {CUDA_ERROR_LAUNCH_TIMEOUT,
     {"timeout", "ran into the time limit",
      "split the work into shorter launches, or use a GPU that drives no display"}},
    {CUDA_ERROR_HARDWARE_STACK_ERROR,
     {"stack-overflow", "overflowed or corrupted its stack", CHECK_STACK}},
    {CUDA_ERROR_ILLEGAL_INSTRUCTION,
     {"other", "ran an illegal instruction",
      "check its inline PTX, its barriers, and the architecture that it was built for"}},
    {CUDA_ERROR_INVALID_ADDRESS_SPACE,
     {"other", "used an address in the wrong address space",
      "look for an atomic on a local variable, or a shared pointer used as a global one"}},
    {CUDA_ERROR_INVALID_PC,
     {"other", "jumped to an invalid address", "check its function pointers and virtual calls"}},
    {CUDA_ERROR_LAUNCH_FAILED,
     {"other", "trapped or raised another exception",
      "look for a __trap() in it; compute-sanitizer names the instruction"}},
    {TENSOR_MEMORY_LEAK,
     {"other", "exited with tensor memory allocated",
      "free its tensor memory with tcgen05.dealloc on every path"}},
    {CUDA_ERROR_ECC_UNCORRECTABLE,
     {"other", "was stopped by an uncorrectable ECC error", CHECK_HARDWARE}},
    {CUDA_ERROR_NVLINK_UNCORRECTABLE,
     {"other", "was stopped by an uncorrectable NVLink error", CHECK_HARDWARE}},
    {CONTAINED,
     {"other", "was stopped by an error that the GPU contained",
      "check accesses to other GPUs' memory, and look for Xid errors in dmesg"}},
    {CUDA_ERROR_MPS_CLIENT_TERMINATED,
     {"other", "was stopped by the MPS server", "read the MPS server's log"}},
    {CUDA_ERROR_EXTERNAL_DEVICE,
     {"other", "was stopped by an error in a device outside CUDA",
      "check the device whose signal CUDA was waiting for"}},
};

static const struct wording *status_wording(int status)
{
    for (size_t i = 0; i < COUNT(sticky_errors); i++)
        if (sticky_errors[i].status == status)
            return &sticky_errors[i].wording;
    return NULL;
}

bool error_is_sticky(int result)
{
    return result && status_wording(result);
}

/* NULL where the error state adds nothing to the status, or does not fit it. */
static const struct wording *state_wording(int status, const struct error_state *state)
{
    static const struct wording trap = {
        "trap", "trapped",
        "look at what leads to a __trap() in it; with nvcc -G, a stack overflow traps too"};
    static const struct wording unmapped[] = {
        [ACCESS_UNKNOWN] = {"illegal-address", "accessed unmapped memory", CHECK_INDICES},
        [ACCESS_READ] = {"read", "read unmapped memory", CHECK_INDICES},
        [ACCESS_WRITE] = {"write", "tried to write to unmapped memory", CHECK_INDICES},
    };
    static const struct wording out_of_range[] = {
        [CAUSE_SHARED_RANGE] =
            {"shared-range", "accessed shared memory out of range",
             "check its shared memory indices, and the launch's shared memory size"},
        [CAUSE_LOCAL_RANGE] = {"local-range", "accessed local memory out of range",
                               "check the indices into its local arrays"},
        [CAUSE_STACK_OVERFLOW] = {"stack-overflow", "overflowed its stack", CHECK_STACK},
    };
    if (status == CUDA_ERROR_LAUNCH_FAILED && state->cause == CAUSE_NO_ERROR)
        return &trap;
    if (status != CUDA_ERROR_ILLEGAL_ADDRESS || state->cause < CAUSE_UNMAPPED)
        return NULL;
    return state->cause == CAUSE_UNMAPPED ? &unmapped[state->access] : &out_of_range[state->cause];
}

enum { MIB = 1 << 20, MAPPING_BYTES = 2 * MIB, ALWAYS_NEAR = 16 * MIB, NEVER_NEAR = 1024 * MIB };

/* The tracker lacks what cuMemMap or a graph has mapped, so ask the driver about the gap. */
static bool directly_precedes(struct allocation allocation, uint64_t page)
{
    uint64_t end = allocation.start + allocation.bytes, distance = page - end;
    if (!allocation.bytes || distance > NEVER_NEAR ||
        (distance > ALWAYS_NEAR && distance > allocation.bytes))
        return false;
    for (uint64_t at = page; at - end >= MAPPING_BYTES;) {
        if (memory_at((const void *)at).kind != MEMORY_NOTHING)
            return false;
        at -= MAPPING_BYTES;
    }
    return true;
}

static struct phrase past_the_end(struct allocation allocation, uint64_t page)
{
    uint64_t distance = page - allocation.start - allocation.bytes;
    /* The access was anywhere in its page, which matters only for a short distance. */
    struct phrase how_far =
        distance ? phrase("%s%s", distance < MIB ? "at least " : "", byte_size(distance).text)
                 : phrase("just");
    return phrase("%s past the end of an allocation of %s at %#" PRIx64, how_far.text,
                  byte_size(allocation.bytes).text, allocation.start);
}

static void locate_page(struct fault_kind *kind)
{
    enum { NULL_PAGES_END = 1 << 16 };
    struct nearby_allocations near = allocations_near(kind->page);
    enum memory_kind memory = memory_at((const void *)kind->page).kind;
    /* The host runs ahead, and may have allocated the page after the fault. */
    if (kind->page - near.live.start < near.live.bytes || memory > MEMORY_HOST)
        return;
    if (kind->page < NULL_PAGES_END) {
        kind->where = phrase("at or just after a null pointer");
        kind->advice = "look for a null pointer among this kernel's arguments";
    } else if (memory == MEMORY_HOST) {
        kind->where = phrase("in ordinary host memory");
        kind->advice = "look for a host pointer among this kernel's arguments, or an index far off";
    } else if (near.freed.bytes) {
        kind->where = phrase("in an allocation of %s at %#" PRIx64 " that was freed",
                             byte_size(near.freed.bytes).text, near.freed.start);
        kind->advice = "look for a pointer that is used after it was freed, or an index far off";
    } else if (memory == MEMORY_NOTHING) {
        kind->where = directly_precedes(near.live, kind->page) ? past_the_end(near.live, kind->page)
                                                               : phrase("in no allocation");
    }
}

#define CHECK_INDEX_TENSOR "check the least and greatest index against the size of that dimension"
#define CHECK_TOKENS \
    "check the least and greatest index against num_embeddings, or the dimension's size"
#define CHECK_LABELS "each label must be from 0 to the number of classes - 1, or ignore_index"
#define TOKEN                                                                                \
    "an index is out of range in an embedding or index_select, such as a token id past the " \
    "vocabulary"
#define LABEL "a class label is out of range in cross_entropy or nll_loss"

/* PyTorch's asserts, each by a piece of its text. The first match counts. */
static const struct {
    const char *piece, *meaning, *advice;
} known_asserts[] = {
    {"t >= 0 && t < n_classes", LABEL, CHECK_LABELS},
    {"cur_target >= 0 && cur_target < n_classes", LABEL, CHECK_LABELS},
    {"srcIndex < srcSelectDimSize", TOKEN, CHECK_TOKENS},
    {"vectorized gather kernel index out of bounds",
     "an index is out of range in an embedding, index_select or gather, such as a token id past "
     "the vocabulary",
     CHECK_TOKENS},
    {"idx_dim >= 0 && idx_dim < index_size",
     "an index is out of range in a gather or scatter, or in an embedding or index_select built on "
     "one",
     CHECK_INDEX_TENSOR},
    {"dstIndex < dstAddDimSize", "an index is out of range in index_add", CHECK_INDEX_TENSOR},
    {"-sizes[i] <= index && index < sizes[i]", "an index is out of range in tensor[indices]",
     CHECK_INDEX_TENSOR},
    {"`index out of bounds: ", "an index is out of range in code from torch.compile",
     CHECK_INDEX_TENSOR},
    {"probability tensor contains either",
     "the probabilities given to multinomial hold NaN, Inf or a negative number",
     "look for NaN or Inf in the logits, or a temperature of 0"},
    {"input_val >= zero && input_val <= one",
     "an input of binary_cross_entropy is NaN, or not between 0 and 1",
     "look for NaN in the model's output, or use binary_cross_entropy_with_logits"},
    {"target_val >= zero && target_val <= one",
     "a target of binary_cross_entropy is NaN, or not between 0 and 1",
     "scale the targets to between 0 and 1"},
};

static void read_assert(const char *text, struct fault_kind *kind)
{

    /* The same words in the user's own assert may mean something else. */
    if (!strstr(text, "ATen") && !strstr(text, "torch"))
        return;
    for (size_t i = 0; i < COUNT(known_asserts) && !*kind->meaning.text; i++)
        if (strstr(text, known_asserts[i].piece)) {
            kind->meaning = phrase("%s", known_asserts[i].meaning);
            kind->advice = known_asserts[i].advice;
        }
}

/* Later frees must not change the answer, and a dead context fails many calls. */
static void locate_page_once(struct fault_kind *kind)
{
    static struct lock lock;
    static struct fault_kind located;
    if (!lock_take(&lock) || !located.has_page || located.page != kind->page) {
        locate_page(kind);
        located = *kind;
    }
    kind->where = located.where;
    kind->advice = located.advice;
    lock_release(&lock);
}

void fault_kind_gather(int sticky_error, bool may_ask_driver, struct fault_kind *kind)
{
    static const struct wording unknown = {"other", "raised a fault",
                                           "run it under compute-sanitizer"};
    struct error_state state = may_ask_driver ? error_state_read() : (struct error_state){0};
    const struct wording *refined = state_wording(sticky_error, &state);
    const struct wording *wording = refined ? refined : status_wording(sticky_error);
    if (!wording)
        wording = &unknown;
    *kind = (struct fault_kind){.what = phrase("%s", wording->what),
                                .name = wording->name,
                                .from_error_state = refined != NULL,
                                .advice = wording->advice};
    if (refined && state.has_page) {
        kind->has_page = true;
        kind->page = state.page;
        locate_page_once(kind);
    }
    if (sticky_error == CUDA_ERROR_ASSERT)
        read_assert(asserts_first(), kind);
}

/* The driver takes machine code before PTX, and the latest of either. The list is sorted. */
static const struct target *target_that_ran(const struct targets *targets, int sm)
{
    enum code_fit best = targets_fit(targets, sm);
    for (unsigned i = targets->count; best >= CODE_FIT_JIT && i--;)
        if (target_fit(targets->list[i], sm) == best)
            return &targets->list[i];
    return NULL;
}

/* Most kernels need no "a" target. Those of CUTLASS and its kin trap without one. */
static bool may_need_specific_target(const void *kernel)
{
    static const char *const marks[] = {"cutlass", "4cute", "gmma", "sm90", "sm100", "tcgen"};
    const char *symbol = modules_kernel_symbol(kernel, (char[KERNEL_SYMBOL_BYTES]){0});
    for (size_t i = 0; symbol && i < COUNT(marks); i++)
        if (strcasestr(symbol, marks[i]))
            return true;
    return false;
}

struct phrase trap_build_note(const void *kernel_handle, int gpu_sm)
{
    enum { FIRST_WITH_SPECIFIC_TARGET = 90 };
    struct module module;
    const struct target *ran =
        module_of_handle(kernel_handle, &module) ? target_that_ran(&module.targets, gpu_sm) : NULL;
    if (!ran || ran->kind > CODE_PTX)
        return (struct phrase){0};
    struct phrase built = phrase("it was built for %s_%u%.1s",
                                 ran->kind == CODE_CUBIN ? "sm" : "compute", ran->sm, &ran->suffix);
    if (ran->sm < gpu_sm)
        return phrase("%s, and this GPU is sm_%d", built.text, gpu_sm);
    if (gpu_sm >= FIRST_WITH_SPECIFIC_TARGET && !ran->suffix &&
        may_need_specific_target(kernel_handle))
        return phrase("%s, which lacks the instructions of sm_%da", built.text, gpu_sm);
    return (struct phrase){0};
}

bool error_is_caused_by_kernel(int error)
{
    return error == CUDA_ERROR_ILLEGAL_ADDRESS || error == CUDA_ERROR_LAUNCH_TIMEOUT ||
           error == CUDA_ERROR_ASSERT || error == TENSOR_MEMORY_LEAK ||
           (error >= CUDA_ERROR_HARDWARE_STACK_ERROR && error <= CUDA_ERROR_LAUNCH_FAILED);
}
