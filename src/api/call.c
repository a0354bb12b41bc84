#include "api/call.h"

#include "api/enums.h"
#include "util/names.h"
#include "util/safe_read.h"

int64_t argument_integer(const struct call *call, const struct parameter *parameter)
{
    uint64_t word = call->frame[parameter->word];
    switch (parameter->type.pointer_depth ? KIND_HANDLE : parameter->type.kind) {
    case KIND_CHAR:
    case KIND_U8:
        return (uint8_t)word;
    case KIND_U16:
        return (uint16_t)word;
    case KIND_I32:
    case KIND_ENUM:
        return (int32_t)word;
    case KIND_U32:
        return (uint32_t)word;
    default:
        return (int64_t)word;
    }
}

int64_t call_integer(const struct call *call, const char *names, int64_t otherwise)
{
    const struct parameter *parameter = call_parameter(call, names);
    return parameter ? argument_integer(call, parameter) : otherwise;
}

void *call_pointer(const struct call *call, const char *names)
{
    const struct parameter *parameter = call_parameter(call, names);
    return parameter ? argument_pointer(call, parameter) : NULL;
}

void argument_dim3(const struct call *call, const struct parameter *parameter, uint32_t xyz[3])
{
    memcpy(xyz, call->frame + parameter->word, 3 * sizeof *xyz);
}

int argument_real(const struct call *call, const struct parameter *parameter, double parts[2])
{
    enum kind kind = parameter->type.kind;
    int count = kind == KIND_C32 || kind == KIND_C64 ? 2 : 1;
    if (kind == KIND_F64 || kind == KIND_C64) {
        memcpy(parts, call->frame + parameter->word, count * sizeof *parts);
    } else {
        float narrow[2];
        uint64_t packed;
        memcpy(narrow, argument_bytes(call, parameter, &packed), sizeof narrow);
        parts[0] = narrow[0];
        parts[1] = narrow[1];
    }
    return count;
}

void argument_describe(const struct call *call, const struct parameter *parameter,
                       struct text *text)
{
    struct type type = parameter->type;
    int64_t value = argument_integer(call, parameter);
    char string[256];
    if (type.kind == KIND_CHAR && type.pointer_depth == 1 && type.constant &&
        safe_read_string(string, sizeof string, argument_pointer(call, parameter))) {
        text_format(text, "\"%s\"", string);
    } else if (is_pointer(type)) {
        value ? text_hex(text, (uint64_t)value) : text_add(text, "NULL");
    } else if (type.kind == KIND_ENUM) {
        text_add(text, enum_text(type.enumeration, value).text);
    } else if (type.kind == KIND_CHAR && value >= ' ' && value <= '~') {
        text_format(text, "'%c'", (char)value);
    } else if (type.kind == KIND_DIM3) {
        uint32_t xyz[3];
        argument_dim3(call, parameter, xyz);
        text_format(text, "%ux%ux%u", xyz[0], xyz[1], xyz[2]);
    } else if (type.kind >= KIND_F32) {
        double parts[2];
        int count = argument_real(call, parameter, parts);
        text_real(text, parts[0], 6);
        if (count == 2) {
            text_add(text, __builtin_signbit(parts[1]) ? "" : "+");
            text_real(text, parts[1], 6);
            text_char(text, 'i');
        }
    } else {
        type.kind == KIND_U64 ? text_unsigned(text, (uint64_t)value) : text_signed(text, value);
    }
}
