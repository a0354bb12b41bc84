// Events: always complete, unless they were recorded into a capture.
#include "driver.h"

struct CUevent_st {
    struct handle handle;
    uint64_t capture_id;
};

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER_CONTEXT();
    const unsigned known = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
    REQUIRE_VALUE(event && !(flags & ~known));
    *event = new_handle(EVENT, sizeof **event);
    REQUIRE(*event, CUDA_ERROR_OUT_OF_MEMORY);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    ENTER();
    REQUIRE(is_handle(event, EVENT), CUDA_ERROR_INVALID_HANDLE);
    free_handle(event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    ENTER();
    struct capture *capture;
    TRY(use_stream(&stream, &capture));
    REQUIRE(is_handle(event, EVENT) && event->handle.made_in == stream->context,
            CUDA_ERROR_INVALID_HANDLE);
    event->capture_id = capture ? stream->capture_id : 0;
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    ENTER();
    REQUIRE(is_handle(event, EVENT), CUDA_ERROR_INVALID_HANDLE);
    TRY(check_context(event->handle.made_in));
    struct capture *capture = find_capture(event->capture_id);
    return capture ? invalidate_capture(capture, CUDA_ERROR_CAPTURED_EVENT) : check_unsafe_call();
}

static CUresult wait_for_event(CUevent event)
{
    ENTER();
    return waited(cuEventQuery(event));
}

static void (*after_event_wait)(void);

void standinAfterEventWait(void (*callback)(void))
{
    after_event_wait = callback;
}

CUresult cuEventSynchronize(CUevent event)
{
    CUresult status = wait_for_event(event);
    if (after_event_wait)
        after_event_wait();
    return status;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    ENTER();
    REQUIRE_VALUE(flags <= CU_EVENT_WAIT_EXTERNAL);
    struct capture *of_stream;
    TRY(use_stream(&stream, &of_stream));
    REQUIRE(is_handle(event, EVENT), CUDA_ERROR_INVALID_HANDLE);
    struct capture *of_event = find_capture(event->capture_id);
    if (!of_event || of_event == of_stream)
        return CUDA_SUCCESS;
    if (of_stream)
        return invalidate_capture(of_stream, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    return join_capture(of_event, stream);
}
