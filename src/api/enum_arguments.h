/* Arguments that pick one of a few options: an enum, or a letter. */
#pragma once

#include "api/call.h"

struct library_version {
    enum library library;
    int64_t number; /* a RELEASE, or 0 where it is not known */
};

/* Whether some release accepts the value. False means only that cuwhy knows of none. */
bool enum_is_valid(uint8_t enumeration, int64_t value);

/* Whether the headers that were read show that this release lacks the value. */
bool enum_is_invalid(uint8_t enumeration, int64_t value, struct library_version version);

/* Whether new releases add values to the enum, as they do to cudaDataType. */
bool enum_grows(uint8_t enumeration);

/* NULL where the parameter is not a letter. */
const char *valid_letters(const struct parameter *parameter);

/* As for an enum. Any other parameter counts as valid. */
bool option_argument_is_valid(const struct call *call, const struct parameter *parameter);
bool option_argument_is_invalid(const struct call *call, const struct parameter *parameter,
                                struct library_version version);
