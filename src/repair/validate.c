#include "repair/validate.h"

#include "api/enum_arguments.h"
#include "api/enums.h"
#include "api/workspace.h"
#include "state/capture.h"
#include "state/handles.h"
#include "state/memory.h"
#include "state/scalars.h"
#include "util/safe_read.h"

static bool ld_is_short(const struct operand *operand)
{
    return !operand->vector && *operand->step_name && operand->step < operand_least_ld(operand);
}

static bool is_empty(const struct operand *operand)
{
    return !operand->rows.value || !operand->columns.value;
}

bool operand_ld_is_short_but_unused(const struct operand *operand)
{
    int64_t lines = operand->row_major ? operand->rows.value : operand->columns.value;
    return ld_is_short(operand) && operand->step >= 0 && (lines == 1 || is_empty(operand));
}

/* During capture, the driver does not yet know the addresses of the graph's allocations. */
bool gpu_can_reach(const struct repair *repair, const void *address)
{
    enum memory_kind kind = memory_at(address).kind;
    return kind == MEMORY_HOST ? repair->resources->device.reaches_host_memory
                               : address && (kind != MEMORY_NOTHING || capture_is_under_way());
}

/* Adjacent mappings are separate allocations, so report only an end in unmapped memory. */
static bool runs_off_its_memory(const char *address, int64_t bytes)
{
    struct memory memory = memory_at(address);
    if (memory.kind == MEMORY_HOST)
        return !is_readable(bytes_past(address, (uint64_t)bytes - 1), 1);
    return memory.size && (uint64_t)bytes > memory.start + memory.size - (uintptr_t)address &&
           memory_at(bytes_past(address, (uint64_t)bytes - 1)).kind < MEMORY_PINNED;
}

static bool gpu_can_reach_span(const struct repair *repair, const void *address, int64_t bytes)
{
    return gpu_can_reach(repair, address) && !runs_off_its_memory(address, bytes);
}

/* The refused call accessed no memory, but a repair that faulted would leave a sticky error. */
bool gpu_can_reach_operand(const struct repair *repair, const struct operand *operand)
{
    int64_t batch = repair->problem.batch;
    const char *lowest = operand->address;
    if (!operand->has_address || is_empty(operand) || !batch)
        return true;
    /* Reading the array needs a synchronization, so only check that a member fits on the GPU. */
    if (operand->pointer_array)
        return (uint64_t)operand_bytes(operand) <= repair->resources->device.total_bytes &&
               gpu_can_reach_span(repair, operand->address, product(batch, sizeof(void *)));
    if (operand->stride < 0)
        operand_member(&repair->problem, operand, batch - 1, NULL, &lowest);
    return gpu_can_reach_span(repair, operand->address, operand_batch_bytes(operand, batch)) &&
           (lowest == operand->address || gpu_can_reach(repair, lowest));
}

static bool host_can_read(const void *address)
{
    enum memory_kind kind = memory_at(address).kind;
    return kind != MEMORY_NOTHING && kind != MEMORY_DEVICE;
}

/* The write test dirties the page, so skip it when the repair is only being suggested. */
bool host_can_write(const struct repair *repair, void *address, int64_t bytes)
{
    if ((uintptr_t)address % (uint64_t)least(bytes, sizeof(int64_t)) || !host_can_read(address) ||
        !host_can_read(bytes_past(address, (uint64_t)bytes - 1)))
        return false;
    return !repair->injections || memory_at(address).kind != MEMORY_HOST ||
           is_writable(address, (size_t)bytes);
}

/* The size of a result that is written to the host, or 0 for any other parameter. */
static int64_t host_answer_bytes(const struct repair *repair, const struct parameter *parameter)
{
    const struct call *call = repair->call;
    const char *name = parameter_name(parameter);
    bool is_answer = listed("returnAlgoCount,meig,h_err_sigma", name);
    if (repair_is_of_query(repair))
        is_answer =
            parameter == workspace_size_parameter(call) || equal(name, "workspaceInBytesOnHost");
    if (!is_answer)
        return 0;
    return parameter->type.kind == KIND_I32 ? sizeof(int32_t) : sizeof(int64_t);
}

static bool auxiliary_is_valid(const struct repair *repair, const char *name, void *address)
{
    const struct call *call = repair->call;
    /* Some of cuBLAS's batched routines return `info` to the host. */
    if (listed("info,devInfo,d_info,infoArray,W", name))
        return library_of(call->function)->info_on_device || call->role == ROLE_SOLVE
                   ? gpu_can_reach(repair, address)
                   : !address || host_can_write(repair, address, sizeof(int));
    if (equal(name, "bufferOnHost") && !call_integer(call, "workspaceInBytesOnHost", 1))
        return true;
    if (listed("bufferOnHost,h_meig,meig64,h_R_nrmF", name))
        return !address || host_can_write(repair, address, 1);
    return !address || !listed("ipiv,devIpiv,P,devInfoArray,TauArray,TAUQ,TAUP,tau,rwork", name) ||
           gpu_can_reach(repair, address);
}

/* Checks a pointer that is not an operand, which the library may not have checked. */
static bool other_pointer_is_valid(const struct repair *repair, const struct parameter *parameter)
{
    const struct call *call = repair->call;
    const char *name = parameter_name(parameter);
    void *address = argument_pointer(call, parameter);
    int64_t answer = host_answer_bytes(repair, parameter);
    if (answer)
        return host_can_write(repair, address, answer) ||
               (!address && listed("h_err_sigma,workspaceInBytesOnHost", name));
    if (equal(name, "params"))
        return !address || parameter_block_is_readable(address);
    if (repair_is_of_query(repair))
        return true;

    if (has_pointer_mode(call->function) && listed("alpha,beta,result,c,s,param", name))
        return handle_in_device_mode(call)
                   ? gpu_can_reach(repair, address)
                   : host_can_read_scalar(call, &repair->problem, parameter);
    /* The size is not checked, because some programs give lwork in bytes. */
    if (matches_any("workspace " WORKSPACE_NAMES, name))
        return !workspace_bytes_given(call) || gpu_can_reach(repair, address);
    return auxiliary_is_valid(repair, name, address);
}

bool validate_enums(const struct call *call)
{
    FOR_EACH_PARAMETER (parameter, call->function)
        if (!option_argument_is_valid(call, parameter))
            return false;
    return true;
}

static bool operand_is_valid(const struct repair *repair, const struct operand *operand)
{
    if (!type_size(operand->type) || (!operand->ignored && !gpu_can_reach_operand(repair, operand)))
        return false;
    return !ld_is_short(operand) || operand_ld_is_short_but_unused(operand) ||
           repair_is_of_query(repair);
}

bool validate_call(const struct repair *repair)
{
    const struct problem *problem = &repair->problem;
    if (!problem->family || problem->group >= 0 || problem->batch < 0 ||
        !validate_enums(repair->call) || !enum_is_valid(enum_cublasOperation_t, problem->transa) ||
        !enum_is_valid(enum_cublasOperation_t, problem->transb))
        return false;
    const struct library_descriptor *library = library_of(repair->call->function);
    if (library->validate && !library->validate(repair))
        return false;
    FOR_EACH_PARAMETER (parameter, repair->call->function)
        if (is_pointer(parameter->type) && !other_pointer_is_valid(repair, parameter))
            return false;
    for (unsigned i = 0; i < problem->size_count; i++)
        if (problem->sizes[i].value < 0)
            return false;
    FOR_EACH_OPERAND (operand, problem)
        if (!operand_is_valid(repair, operand))
            return false;
    return true;
}
