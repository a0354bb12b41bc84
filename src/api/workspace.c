#include "api/workspace.h"

#include "api/problem.h"
#include "util/numbers.h"
#include "util/safe_read.h"

const struct parameter *workspace_size_parameter(const struct call *call)
{
    return call_parameter(call, "lwork Lwork workspaceInBytesOnDevice workspaceInBytes lwork_bytes "
                                "workspaceSizeInBytes");
}

int workspace_unit(const struct call *call)
{
    const struct parameter *size = workspace_size_parameter(call);
    if (size && size->type.kind != KIND_I32)
        return 1;
    return type_size(call_data_type(call));
}

bool parameter_block_is_readable(const void *params)
{
    enum { SMALLEST_BLOCK = 32 };
    return is_readable(params, SMALLEST_BLOCK);
}

int64_t workspace_bytes_given(const struct call *call)
{
    const struct parameter *size = workspace_size_parameter(call);
    if (!size || is_pointer(size->type))
        return 0;
    return product(argument_integer(call, size), workspace_unit(call));
}
