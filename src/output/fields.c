#include "output/fields.h"

#include "api/enums.h"
#include "state/phase.h"
#include "util/clock.h"
#include "util/lock.h"
#include "util/log_path.h"
#include "util/names.h"

#include <inttypes.h>
#include <unistd.h>

static struct lock lock;
static char identity[512];
static atomic_size_t identity_length;

void fields_identify(void)
{
    if (identity_length)
        return;
    lock_take(&lock);
    if (!identity_length) {
        struct text json = FIXED_TEXT(identity);
        text_format(&json, ",\"pid\":%d", getpid());
        json_string(&json, "host", host_name().text);
        if (process_rank() >= 0)
            json_signed(&json, "rank", process_rank());
        identity_length = json.length;
    }
    lock_release(&lock);
}

const char *fields_identity(void)
{
    fields_identify();
    return identity;
}

void fields_identify_as(const char *fields)
{
    copy_text(identity, sizeof identity, fields);
    identity_length = strlen(identity);
}

void fields_after_fork(void)
{
    identity_length = 0;
}

void fields_begin_at(struct text *json, const char *type, int64_t time, const char *phase)
{
    static const char opening[] = "{\"v\":1";
    text_bytes(json, opening, sizeof opening - 1);
    json_name(json, "type", type);
    json_time(json, "time", time);
    text_bytes(json, identity, identity_length);
    if (*phase)
        json_string(json, "phase", phase);
}

void fields_begin(struct text *json, const char *type)
{
    struct phase phase;
    phase_read(&phase);
    fields_identify();
    fields_begin_at(json, type, time_of_day(), phase.label);
}

void fields_end(struct text *json)
{
    text_bytes(json, "}\n", 2);
}

void field_of_enum(struct text *json, const char *key, uint8_t enumeration, int64_t value)
{
    const char *name = enum_name(enumeration, value);
    name ? json_name(json, key, name) : json_signed(json, key, value);
}

static void add_real(struct text *json, const struct call *call, const struct parameter *parameter)
{
    const char *key = parameter_name(parameter);
    int digits = parameter->type.kind == KIND_F32 || parameter->type.kind == KIND_C32 ? 9 : 17;
    double parts[2];
    if (argument_real(call, parameter, parts) == 1) {
        json_real(json, key, parts[0], digits);
        return;
    }
    json_open(json, key, '[');
    json_real(json, NULL, parts[0], digits);
    json_real(json, NULL, parts[1], digits);
    json_close(json, ']');
}

static void add_unusual_argument(struct text *json, const struct call *call,
                                 const struct parameter *parameter)
{
    const char *key = parameter_name(parameter);
    int64_t value = argument_integer(call, parameter);
    uint32_t xyz[3];
    if (parameter->type.kind == KIND_CHAR && value >= ' ' && value <= '~') {
        json_string(json, key, (char[]){(char)value, '\0'});
    } else if (parameter->type.kind == KIND_DIM3) {
        argument_dim3(call, parameter, xyz);
        json_triple(json, key, xyz[0], xyz[1], xyz[2]);
    } else if (parameter->type.kind >= KIND_F32) {
        add_real(json, call, parameter);
    } else {
        json_unsigned(json, key, (uint64_t)value);
    }
}

/* NULL for a kind that takes the slower way. */
static inline char *put_usual_value(char *at, struct type type, uint64_t word)
{
    /* As a string: many readers hold only 53 bits of a number. */
    if (is_pointer(type)) {
        *at = '"';
        at = put_hex(at + 1, word);
        *at = '"';
        return at + 1;
    }
    const char *name = type.kind == KIND_ENUM ? enum_name(type.enumeration, (int32_t)word) : NULL;
    if (name)
        return put_quoted(at, name);
    if (type.kind == KIND_I32 || type.kind == KIND_ENUM || type.kind == KIND_I64)
        return put_signed(at, type.kind == KIND_I64 ? (int64_t)word : (int32_t)word);
    return type.kind == KIND_U32 ? put_unsigned(at, (uint32_t)word) : NULL;
}

static inline void add_argument(struct text *json, const struct call *call,
                                const struct parameter *parameter, bool first)
{
    char *at = text_room(json, API_NAME_SPAN + sizeof ",\"\":" + JSON_NAME_LIMIT);
    if (!at)
        return;
    *at = ',';
    at += !first;
    *at = '"';
    memcpy(at + 1, parameter_name(parameter), API_NAME_SPAN);
    at += 1 + parameter->name_length;
    at[0] = '"';
    at[1] = ':';
    at = put_usual_value(at + 2, parameter->type, call->frame[parameter->word]);
    at ? text_filled(json, at) : add_unusual_argument(json, call, parameter);
}

void fields_of_call(struct text *json, const struct call *call)
{
    const struct parameter *first = parameters_begin(call->function),
                           *end = parameters_end(call->function);
    json_name(json, "fn", call_name(call));
    json_open(json, "args", '{');
    for (const struct parameter *parameter = first; parameter < end; parameter++)
        add_argument(json, call, parameter, parameter == first);
    json_close(json, '}');
}

void fields_of_status(struct text *json, const struct call *call)
{
    json_signed(json, "status", call->status);
    json_name(json, "status_name", status_name(call->function->library, call->status));
}

void fields_of_launch(struct text *json, const struct launch *launch)
{
    json_open(json, "launch", '{');
    json_triple(json, "grid", launch->grid[0], launch->grid[1], launch->grid[2]);
    json_triple(json, "block", launch->block[0], launch->block[1], launch->block[2]);
    json_unsigned(json, "shared_bytes", launch->shared);
    json_bool(json, "cooperative", launch->cooperative);
    json_close(json, '}');
}

void fields_of_ending(struct text *json, bool aborted, int exit_status)
{
    json_bool(json, "aborted", aborted);
    if (!aborted)
        json_signed(json, "exit_status", exit_status);
}

void fields_of_fault(struct text *json, const struct fault_context *fault, const char *message)
{
    json_open(json, "fault", '{');
    json_string(json, "kind", fault->kind.name);
    json_string(json, "evidence", fault->culprit->evidence);
    if (fault->kind.has_page)
        json_string(json, "page", phrase("0x%" PRIx64, fault->kind.page).text);
    if (fault->culprit->is_named) {
        json_string(json, "work", fault->culprit->name.text);
        json_string(json, "at", fault->culprit->place.text);
        json_signed(json, "launches_after", (int64_t)fault->culprit->launches_after);
    }
    if (message)
        json_string(json, "message", message);
    json_close(json, '}');
}
