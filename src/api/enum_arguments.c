#include "api/enum_arguments.h"

#include "api/enums.h"
#include "api/types.h"
#include "util/names.h"

/* enums.def has a RELEASE for each set of headers that was read, oldest first. An ONLY gives the
 * first and the last of those that have a constant. A constant with no ONLY is in them all. */
#define V(major, minor, patch) ((major)*1000000LL + (minor)*1000LL + (patch))

static const struct {
    enum library library;
    int version;
} releases[] = {
#define RELEASE(library, version) {LIBRARY_##library, version},
#define ONLY(library, constant, first, last)
#include "api/enums.def"
#undef RELEASE
#undef ONLY
};

static const struct {
    enum library library;
    int first, last;
    char constant[API_NAME_LIMIT]; /* not a pointer, which the loader would have to relocate */
} spans[] = {
#define RELEASE(library, version)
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
    const uint8_t complete[] = {
        enum_cublasOperation_t,  enum_cublasFillMode_t,     enum_cublasDiagType_t,
        enum_cublasSideMode_t,   enum_cusolverEigMode_t,    enum_cusolverEigType_t,
        enum_cusolverEigRange_t, enum_cusolverDirectMode_t, enum_cusolverStorevMode_t};
    return !memchr(complete, enumeration, sizeof complete);
}

static bool headers_have(enum library library, int version, const char *constant)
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

/* The values of these enums are flags, which may be combined. */
static bool flags_are_known(enum library library, int version, uint8_t enumeration, int64_t value)
{
    if (enumeration != enum_cublasMath_t && enumeration != enum_cusolverMathMode_t &&
        enumeration != enum_cudaEmulationSpecialValuesSupport_t)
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
    enum library library = version.library == LIBRARY_CUBLASLT ? LIBRARY_CUBLAS : version.library;
    int64_t loaded = V(version.major, version.minor, version.patch);
    const char *constant = enum_name(enumeration, value);
    bool had_before = false;
    for (size_t i = 0; version.major && i < COUNT(releases); i++) {
        int read = releases[i].version;
        if (releases[i].library != library)
            continue;
        bool has = headers_have(library, read, constant) ||
                   flags_are_known(library, read, enumeration, value);
        /* The headers of a later patch stand for this one's. Those of a later minor release show
         * only that a constant was still to come. */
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
