/* Calls that a stream capture forbids. */
#include "diagnose/rule.h"

/* The first failure is the cause: once a capture is invalidated, later calls fail too. */
static const struct call *capture_failure(const struct facts *facts)
{
    for (unsigned i = 0; i <= facts->inner_count; i++) {
        const struct call *call = i < facts->inner_count ? facts->inner[i] : facts->call;
        if (is_cuda_api(call->function) && call->status >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
            call->status <= CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)
            return call;
    }
    return NULL;
}

static bool legacy_stream(const struct facts *facts, struct finding *finding)
{
    const struct call *failure = capture_failure(facts);
    if (!failure || failure->status != CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        return false;
    say(finding, "it uses the default stream while another stream is being captured into a graph");
    return advise(finding, "put it on the capturing stream%s",
                  call_parameter(facts->call, "handle")
                      ? ", with cublasSetStream or cusolverDnSetStream"
                      : "");
}

static bool invalidated(const struct facts *facts, struct finding *finding)
{
    const struct call *failure = capture_failure(facts);
    if (!failure || failure->status != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
        return false;
    say(finding, "an earlier error has invalidated the stream capture");
    say_what_came_before(facts, finding);
    return advise(finding,
                  "fix the first failure inside the capture; CUDA_LOG_FILE=stderr names it "
                  "where cuwhy has not");
}

/* A capture that is ended wrongly, where the call itself is allowed. */
static const struct {
    int status;
    const char *cause, *advice;
} bad_endings[] = {
    {CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture was begun on another stream",
     "end it on the stream that began it"},
    {CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "the capture forked to a stream that was never joined",
     "make the first stream wait for an event of each other one, before the capture ends"},
    {CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "the capture was begun on another thread",
     "end it on that thread, or begin it with cudaStreamCaptureModeRelaxed"},
};

static bool illegal_call(const struct facts *facts, struct finding *finding)
{
    const struct call *failure = capture_failure(facts);
    if (!failure)
        return false;
    for (size_t i = 0; i < COUNT(bad_endings) && failure->role == ROLE_CAPTURE_END; i++)
        if (failure->status == bad_endings[i].status) {
            say(finding, "%s", bad_endings[i].cause);
            return advise(finding, "%s", bad_endings[i].advice);
        }
    say(finding, "a stream is being captured into a graph, and ");
    if (failure != facts->call)
        say(finding, "it calls %s, which ", call_name(failure));
    else
        say(finding, "this call ");
    say(finding, "is not allowed then (%s)",
        status_name(failure->function->library, failure->status));
    if (facts->call->role == ROLE_HANDLE_CREATE)
        return advise(finding, "create the handle before the capture: in a framework, run the same "
                               "work once beforehand, on the same thread");
    if (call_parameter(facts->call, "result"))
        return advise(finding, "a result on the host needs a wait: use CUBLAS_POINTER_MODE_DEVICE");
    return advise(finding, "move the call out of the capture");
}

const struct rule capture_rules[] = {
    {"capture.default-stream", ANY_CALL, ON_STATE, legacy_stream},
    {"capture.invalidated", ANY_CALL, ON_STATE, invalidated},
    {"capture.illegal-call", ANY_CALL, ON_STATE, illegal_call},
    {0},
};
