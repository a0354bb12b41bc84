/* One call of a wrapped function, and its arguments by name. */
#pragma once

#include "api/table.h"
#include "util/text.h"

#include <string.h>

struct call {
    const struct function *function;
    void *real; /* the function that the caller would reach without cuwhy */
    uint64_t *frame;
    enum role role;
    int status;
    const char *injected; /* the --inject spec that failed it */
};

/* A call kept after it returned. What its arguments point to may be gone. */
struct saved_call {
    struct call call;
    uint64_t frame[FRAME_LIMIT];
};

static inline size_t frame_bytes(const struct function *function)
{
    return (FRAME_STACK + (size_t)function->stack_words) * sizeof(uint64_t);
}

static inline void call_save(struct saved_call *saved, const struct call *call)
{
    memcpy(saved->frame, call->frame, frame_bytes(call->function));
    saved->call = *call;
    saved->call.frame = saved->frame;
}

/* For a call that is not forwarded. */
static inline void call_set_result(struct call *call, int status)
{
    memset(call->frame + FRAME_RESULT, 0, (FRAME_FLOATS - FRAME_RESULT) * sizeof *call->frame);
    call->frame[FRAME_RESULT] = (uint64_t)status;
}

static inline const char *call_name(const struct call *call)
{
    return function_name(call->function);
}

static inline void *call_return_address(const struct call *call)
{
    return (void *)call->frame[FRAME_RETURN_ADDRESS];
}

/* Extended from its declared type: the upper half of a 32-bit argument's word is undefined. */
int64_t argument_integer(const struct call *call, const struct parameter *parameter);

static inline void *argument_pointer(const struct call *call, const struct parameter *parameter)
{
    return (void *)(uintptr_t)call->frame[parameter->word];
}

/* An argument passed by value, as it would lie in memory: in the frame, or else in `packed`. */
static inline const void *argument_bytes(const struct call *call, const struct parameter *parameter,
                                         uint64_t *packed)
{
    const uint64_t *words = call->frame + parameter->word;
    if (COMPLEX_FLOAT_WORDS == 1 || parameter->type.kind != KIND_C32)
        return words;
    *packed = (uint32_t)words[0] | words[1] << 32;
    return packed;
}

static inline const struct parameter *call_parameter(const struct call *call, const char *names)
{
    return function_parameter(call->function, names);
}
int64_t call_integer(const struct call *call, const char *names, int64_t otherwise);
void *call_pointer(const struct call *call, const char *names);

/* What an allocation asks for, or 0 where its arguments do not say. */
static inline int64_t allocation_bytes(const struct call *call)
{
    return call_integer(call, "bytesize size", 0);
}

void argument_dim3(const struct call *call, const struct parameter *parameter, uint32_t xyz[3]);
/* Returns how many parts the number has: 2 for a complex one. */
int argument_real(const struct call *call, const struct parameter *parameter, double parts[2]);

/* Formats the argument for a message. */
void argument_describe(const struct call *call, const struct parameter *parameter,
                       struct text *text);

/* The kernel of a driver launch. It is the first or second argument, which spares a search. */
static inline void *launched_handle(const struct call *call)
{
    const struct parameter *parameter = parameters_begin(call->function);
    parameter += *parameter_name(parameter) != 'f';
    return *parameter_name(parameter) == 'f' ? argument_pointer(call, parameter) : NULL;
}
