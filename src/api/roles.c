#include "api/roles.h"

#include "api/families.h"
#include "util/macros.h"
#include "util/names.h"

/* The first match counts. */
static const struct {
    enum role role;
    const char *globs;
} roles[] = {
    {ROLE_PROC_ADDRESS, "cuGetProcAddress*"},
    {ROLE_CONTEXT_END, "cuCtxDestroy* cuDevicePrimaryCtxRelease* cuDevicePrimaryCtxReset*"},
    {ROLE_GRAPH_LAUNCH, "*GraphLaunch*"},
    {ROLE_LAUNCH, "*Launch*"},
    {ROLE_MODULE_LOAD, "cuModuleLoad* cuLibraryLoad*"},
    {ROLE_KERNEL_LOOKUP, "cuModuleGetFunction cuLibraryGetKernel cuLibraryGetModule "
                         "cuKernelGetFunction"},
    {ROLE_ALLOCATE, "cuMemAlloc* cuMemHostAlloc cuMemCreate cuDevicePrimaryCtxRetain"},
    {ROLE_POLL, "cuStreamQuery* cuEventQuery"},
    {ROLE_CONTEXT_SYNC, "cuCtxSynchronize*"},
    {ROLE_STREAM_SYNC, "cuStreamSynchronize cuMemcpyDtoH_v2"},
    {ROLE_SYNC, "cu*Synchronize* cuMemcpyDtoH* cuMemcpy cuMemcpy_ptds"},
    {ROLE_HANDLE_CREATE, "cublasCreate_v2 cublas[LX]tCreate cusolver??Create"},
    {ROLE_HANDLE_DESTROY, "cublasDestroy_v2 cublas[LX]tDestroy cusolver??Destroy"},
    {ROLE_POINTER_MODE, "cublasSetPointerMode_v2"},
    {ROLE_CAPTURE_BEGIN, "cuStreamBeginCapture*"},
    {ROLE_CAPTURE_END, "cuStreamEndCapture*"},
    {ROLE_PROBE, "cublasLtMatmulAlgo* cu*GetGlobal* cuFuncSetAttribute cuKernelSetAttribute"},
    {ROLE_WORKSPACE_QUERY, "cusolverDn*_bufferSize"},
    {ROLE_LEGACY_ERROR, "cublasGetError"},
    {ROLE_LEGACY_SHUTDOWN, "cublasShutdown"},
    {ROLE_NO_STATUS, "cublasGetCudartVersion cublasXerbla"},
};

enum role function_role(const struct function *function)
{
    for (size_t i = 0; i < COUNT(roles); i++)
        if (matches_any(roles[i].globs, function_name(function)))
            return roles[i].role;
    if (function->result.kind == KIND_ENUM) {
        const struct family *family = family_of(function);
        if (family_is(family, "potrf potri sytrf getrf getri gesv sy?vd* geev gesvd*"))
            return ROLE_SOLVE;
        return family ? ROLE_COMPUTE : ROLE_OTHER;
    }
    bool legacy = function->library == LIBRARY_CUBLAS && !is_pointer(function->result);
    return legacy ? ROLE_LEGACY_BLAS : ROLE_NO_STATUS;
}
