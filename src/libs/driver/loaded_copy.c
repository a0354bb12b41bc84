#include "libs/driver/loaded_copy.h"

#include "api/enums.h"
#include "devcode/ptx_image.h"
#include "loader/driver.h"

#include <stdlib.h>

/* A copy is never unloaded, since a graph may hold it. */
enum { MOST_COPIES = 1024, FIRST_DRIVER_WITH_WHILE_NODES = 12040 };

struct search {
    const char *symbol;
    struct ptx *found;
};

/* With -rdc=true each source file has its own PTX. Only a weak definition may be in several. */
static bool look_in_text(const char *text, void *context)
{
    struct search *search = context;
    struct ptx *ptx = strstr(text, search->symbol) ? ptx_new() : NULL;
    if (!ptx)
        return true;
    ptx_parse(ptx, text, search->symbol);
    bool defines = ptx->kernel || *ptx->error;
    if (defines && !search->found) {
        search->found = ptx;
        return !ptx->is_weak;
    }
    if (defines)
        ptx_fail(search->found, "several files define a kernel of its name");
    ptx_free(ptx);
    return !defines;
}

/* NULL without memory. It reads the PTX that the running code was compiled from, since source for
 * another architecture may differ by __CUDA_ARCH__. */
static struct ptx *find_ptx(const struct repair *repair, const struct copy_request *request)
{
    char room[KERNEL_SYMBOL_BYTES];
    struct search search = {kernel_symbol(request->handle, room), NULL};
    const void *image;
    int sm = repair->resources->device.sm, gpu = sm;
    bool seen = modules_kernel_image(request->handle, &image) && search.symbol;
    DRIVER(cuFuncGetAttribute, &sm, CU_FUNC_ATTRIBUTE_PTX_VERSION, request->kernel.function);
    const char *problem =
        seen && image ? ptx_image_visit(image, sm, gpu, look_in_text, &search) : NULL;
    struct ptx *ptx = search.found ? search.found : ptx_new();
    if (search.found || !ptx)
        return ptx;
    if (!seen)
        ptx_fail(
            ptx,
            "cuwhy did not see its module being loaded, which needs a runtime from CUDA 12 on");
    else if (problem)
        ptx_fail(ptx, "%s", problem);
    else
        ptx_fail(ptx,
                 "it has no PTX for this GPU; build it with -gencode "
                 "arch=compute_%1$d,code=[sm_%1$d,compute_%1$d]",
                 sm);
    return ptx;
}

static struct ptx *write_copy(const struct repair *repair, const struct copy_request *request,
                              struct copy_needs *needs, struct text *text)
{
    struct ptx *ptx = find_ptx(repair, request);
    int driver = 0;
    if (!ptx)
        return NULL;
    kernel_copy_write(ptx, request->variant, needs, text);
    DRIVER(cuDriverGetVersion, &driver);
    if (needs->barrier_in_loop && driver < FIRST_DRIVER_WITH_WHILE_NODES)
        ptx_fail(ptx, "a grid barrier in a loop needs a driver for CUDA 12.4 or later");
    return ptx;
}

bool copy_can_be_written(const struct repair *repair, const struct copy_request *request)
{
    struct copy_needs needs = {0};
    TEXT(text, 256);
    struct ptx *ptx = write_copy(repair, request, &needs, &text);
    bool written = ptx && !*ptx->error;
    ptx_free(ptx);
    text_free(&text);
    return written;
}

static bool check(struct ptx *ptx, const char *what, CUresult result)
{
    return result == CUDA_SUCCESS ||
           ptx_fail(ptx, "%s gave %s", what, status_name(LIBRARY_CUDA, (int)result));
}

static CUmodule compile(struct ptx *ptx, const char *text)
{
    char log[1024] = "";
    CUmodule module = NULL;
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    CUresult result = DRIVER(cuModuleLoadDataEx, &module, text, COUNT(options), options,
                             (void *[]){log, (void *)(sizeof log - 1)});
    if (result == CUDA_SUCCESS)
        return module;
    ptx_fail(ptx, "the driver could not compile its copy: %s%s%.*s",
             status_name(LIBRARY_CUDA, (int)result), *log ? ", " : "", (int)strcspn(log, "\n"),
             log);
    return NULL;
}

/* The offsets are those of a launch that packs its parameters into one buffer. */
static void note_parameters(struct ptx *ptx, struct loaded_copy *copy)
{
    size_t count = 0;
    int64_t offset = 0;
    FOR_EACH_LINKED (parameter, ptx->kernel->parameters)
        count++;
    if (!(copy->parameters = calloc(count + 1, sizeof *copy->parameters)))
        ptx_fail(ptx, "there is no memory for its copy");
    FOR_EACH_LINKED (parameter, copy->parameters ? ptx->kernel->parameters : NULL) {
        offset = round_up(offset, most(parameter->alignment, ptx_type_bytes(parameter->type)));
        copy->parameters[copy->parameter_count++] =
            (struct copy_parameter){(uint32_t)offset, parameter->bytes};
        offset += parameter->bytes;
    }
}

static CUdeviceptr address_in_original(struct ptx *ptx, CUfunction original,
                                       const struct ptx_symbol *variable)
{
    CUmodule module;
    CUdeviceptr address = 0;
    size_t bytes = 0;
    if (DRIVER(cuFuncGetModule, &module, original) != CUDA_SUCCESS ||
        DRIVER(cuModuleGetGlobal, &address, &bytes, module, variable->name) != CUDA_SUCCESS ||
        bytes != variable->bytes)
        ptx_fail(ptx, "the driver cannot find its variable %.80s", variable->name);
    return address;
}

static void find_variables(struct ptx *ptx, CUfunction original, CUmodule module,
                           struct loaded_copy *copy)
{
    size_t count = 0, globals = 0;
    FOR_EACH_LINKED (variable, ptx->variables)
        count++;
    if (!(copy->constants = calloc(count + 1, sizeof *copy->constants)))
        ptx_fail(ptx, "there is no memory for its copy");
    FOR_EACH_LINKED (variable, copy->constants ? ptx->variables : NULL) {
        if (variable->features & PTX_USES_GLOBALS)
            copy->globals[globals++] = address_in_original(ptx, original, variable);
        if (variable->space != PTX_CONST || variable->initializer)
            continue;
        struct copy_constant *constant = &copy->constants[copy->constant_count++];
        constant->original = address_in_original(ptx, original, variable);
        check(ptx, "cuModuleGetGlobal",
              DRIVER(cuModuleGetGlobal, &constant->copy, &constant->bytes, module,
                     variable->spelling));
    }
}

static void load(struct ptx *ptx, const char *text, const struct copy_request *request,
                 struct loaded_copy *copy)
{
    CUmodule module = compile(ptx, text);
    if (!module)
        return;
    check(ptx, "cuModuleGetFunction",
          DRIVER(cuModuleGetFunction, &copy->function, module, ptx->kernel->symbol->name));
    if (copy->needs.barrier_in_loop)
        check(ptx, "cuModuleGetFunction",
              DRIVER(cuModuleGetFunction, &copy->next_round, module, NEXT_ROUND_KERNEL));
    note_parameters(ptx, copy);
    find_variables(ptx, request->kernel.function, module, copy);
    if (*ptx->error)
        DRIVER(cuModuleUnload, module);
}

/* A refusal is kept too, so that a program which launches in a loop pays for it once. */
static struct loaded_copy *make_copy(const struct repair *repair,
                                     const struct copy_request *request)
{
    struct loaded_copy *copy = calloc(1, sizeof *copy);
    TEXT(text, 256);
    struct ptx *ptx = copy ? write_copy(repair, request, &copy->needs, &text) : NULL;
    if (ptx && !*ptx->error)
        load(ptx, text.data, request, copy);
    if (copy)
        copy_text(copy->error, sizeof copy->error,
                  ptx ? ptx->error : "there is no memory to read its PTX");
    ptx_free(ptx);
    text_free(&text);
    return copy;
}

static struct loaded_copy *find_or_make(struct repair *repair, const struct copy_request *request)
{
    struct context_resources *resources = repair->resources;
    const struct tracked *kernel = tracker_find(OBJECT_KERNEL, request->handle);
    uint64_t serial = kernel ? kernel->serial : 0;
    unsigned count = 0;
    for (struct loaded_copy *copy = resources->copies; copy; copy = copy->next, count++)
        if (copy->kernel_serial == serial && copy->variant.changes == request->variant.changes &&
            copy->variant.max_threads == request->variant.max_threads)
            return copy;
    struct loaded_copy *copy = count < MOST_COPIES ? make_copy(repair, request) : NULL;
    if (!copy) {
        repair_fail(repair, "cuwhy has no room for a copy of another kernel in this context");
        return NULL;
    }
    copy->kernel_serial = serial;
    copy->variant = request->variant;
    copy->next = resources->copies;
    return resources->copies = copy;
}

const struct loaded_copy *loaded_copy_get(struct repair *repair, const struct copy_request *request)
{
    if (!repair_needs_resources(repair))
        return NULL;
    lock_take(&repair->resources->copies_lock);
    struct loaded_copy *copy = find_or_make(repair, request);
    if (copy && *copy->error)
        repair_fail(repair, "%s", copy->error);
    else if (copy && request->dynamic_shared > copy->dynamic_shared &&
             repair_check(repair, "cuFuncSetAttribute",
                          DRIVER(cuFuncSetAttribute, copy->function,
                                 CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                 request->dynamic_shared)))
        copy->dynamic_shared = request->dynamic_shared;
    lock_release(&repair->resources->copies_lock);
    return repair_has_failed(repair) ? NULL : copy;
}
