#include "state/stream.h"

#include "api/launch.h"
#include "state/handles.h"
#include "util/names.h"
#include "util/safe_read.h"

#include <cuda.h>

bool call_stream_unchecked(const struct call *call, void **stream)
{
    struct launch launch;
    launch_decode(call, &launch);
    if (!launch.known && !call_parameter(call, "stream hStream"))
        return handle_stream(call, stream);
    *stream = launch.known ? launch.stream : call_pointer(call, "stream hStream");
    if (!*stream && call->function->flags & FLAG_PER_THREAD_STREAM)
        *stream = CU_STREAM_PER_THREAD;
    return true;
}

bool call_stream(const struct call *call, void **stream)
{
    if (!call_stream_unchecked(call, stream))
        return false;
    bool built_in = !*stream || *stream == CU_STREAM_LEGACY || *stream == CU_STREAM_PER_THREAD;
    if (built_in || (!handle_was_refused(call) && is_readable(*stream, sizeof(void *))))
        return true;
    *stream = NULL;
    return false;
}
