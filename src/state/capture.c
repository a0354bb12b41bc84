#include "state/capture.h"

#include "loader/driver.h"
#include "util/macros.h"

atomic_int captures_under_way;

void capture_note_begin(void)
{
    captures_under_way++;
}

void capture_note_end(void)
{
    /* An unmatched end must not make the count negative, which would hide the next capture. */
    int count = captures_under_way;
    while (count > 0 && !atomic_compare_exchange_weak(&captures_under_way, &count, count - 1))
        continue;
}

bool stream_is_off_limits(void *stream)
{
    CUstreamCaptureStatus status;
    return DRIVER(cuStreamIsCapturing, stream, &status) != CUDA_SUCCESS ||
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool stream_is_capturing(void *stream)
{
    CUstreamCaptureStatus status;
    return DRIVER(cuStreamIsCapturing, stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}
