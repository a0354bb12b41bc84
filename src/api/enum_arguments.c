#include "api/enum_arguments.h"

#include "api/enums.h"
#include "api/types.h"
#include "util/names.h"

/* enums.def has a READ for each set of headers that was read, oldest first. An ONLY gives the
 * first and the last of those that have a constant. A constant with no ONLY is in them all. */
static const struct {
    enum library library;
    int64_t version;
} releases[] = {
#define READ(library, version) {LIBRARY_##library, version},
#define ONLY(library, constant, first, last)
#include "api/enums.def"
#undef READ
#undef ONLY
};

static const struct {
    enum library library;
    int64_t first, last;
    char constant[API_NAME_LIMIT]; /* not a pointer, which the loader would have to relocate */
} spans[] = {
#define READ(library, version)
#define ONLY(library, constant, first, last) {LIBRARY_##library, first, last, #constant},
#include "api/enums.def"
};

/* The headers name two values that no routine takes. */
bool enum_is_valid(uint8_t enumeration, int64_t value)
{
    const char *name = enum_name(enumeration, value);
    return name && !listed("CUBLAS_OP_CONJG,CUBLAS_FILL_MODE_FULL", name);
}

bool enum_grows(uint8_t enumeration)
{
    for (enum library library = 0; library < LIBRARY_COUNT; library++) {
        const struct library_descriptor *owner = libraries[library];
        if (memchr(owner->closed_enums, enumeration, sizeof owner->closed_enums))
            return false;
    }
    return true;
}

static bool headers_have(enum library library, int64_t version, const char *constant)
{
    bool in_all = constant;
    for (size_t i = 0; constant && i < COUNT(spans); i++) {
        if (spans[i].library != library || !equal(spans[i].constant, constant))
            continue;
        if (spans[i].first <= version && version <= spans[i].last)
            return true;
        in_all = false;
    }
    return in_all;
}

static bool flags_are_known(enum library library, int64_t version, uint8_t enumeration,
                            int64_t value)
{
    if (!memchr(libraries[library]->flag_enums, enumeration, sizeof libraries[library]->flag_enums))
        return false;
    for (int64_t flag = 1; flag <= INT32_MAX; flag *= 2)
        if (headers_have(library, version, enum_name(enumeration, flag)))
            value &= ~flag;
    return !value;
}

bool enum_is_invalid(uint8_t enumeration, int64_t value, struct library_version version)
{
    if (!enum_grows(enumeration))
        return !enum_is_valid(enumeration, value);
    const struct library_descriptor *own = libraries[version.library];
    int64_t loaded = version.number;
    const char *constant = enum_name(enumeration, value);
    bool had_before = false;
    for (size_t i = 0; loaded && i < COUNT(releases); i++) {
        int64_t read = releases[i].version;
        enum library library = releases[i].library;
        if (libraries[library] != (own->part_of ? own->part_of : own))
            continue;
        bool has = headers_have(library, read, constant) ||
                   flags_are_known(library, read, enumeration, value);
        /* Headers of a later patch release count as this release's. Those of a later minor release
         * show only that a constant had not been added yet. */
        if (read >= loaded)
            return !has && (read / 1000 == loaded / 1000 || (constant && !had_before));
        had_before |= has;
    }
    return false;
}

const char *valid_letters(const struct parameter *parameter)
{
    static const struct {
        const char *names, *letters;
    } choices[] = {
        {"trans*", "NTCntc"}, {"uplo", "ULul"},       {"side", "LRlr"},
        {"diag", "NUnu"},     {"jobu jobvt", "ASON"},
    };
    if (parameter->type.kind != KIND_CHAR || is_pointer(parameter->type))
        return NULL;
    for (size_t i = 0; i < COUNT(choices); i++)
        if (matches_any(choices[i].names, parameter_name(parameter)))
            return choices[i].letters;
    return NULL;
}

static int64_t value_meant(const struct call *call, const struct parameter *parameter)
{
    int64_t value = argument_integer(call, parameter);
    return is_enum(parameter->type, enum_cublasComputeType_t) ? compute_meant((int)value) : value;
}

bool option_argument_is_valid(const struct call *call, const struct parameter *parameter)
{
    const char *letters = valid_letters(parameter);
    int64_t value = value_meant(call, parameter);
    if (letters)
        return value && strchr(letters, (int)value);
    return parameter->type.kind != KIND_ENUM || enum_is_valid(parameter->type.enumeration, value);
}

bool option_argument_is_invalid(const struct call *call, const struct parameter *parameter,
                                struct library_version version)
{
    if (parameter->type.kind != KIND_ENUM)
        return !option_argument_is_valid(call, parameter);
    return enum_is_invalid(parameter->type.enumeration, value_meant(call, parameter), version);
}
