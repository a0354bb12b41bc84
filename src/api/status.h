/* What a status says, whichever library returned it. */
#pragma once

#include "api/table.h"

enum status_class {
    STATUS_OTHER,
    STATUS_NOT_INITIALIZED,
    STATUS_NO_MEMORY,
    STATUS_INVALID,
    STATUS_UNSUPPORTED,
    STATUS_EXECUTION,
    STATUS_INTERNAL,
};

/* A library's list has its usual status first for each class, and leaves out STATUS_OTHER. */
struct status_row {
    int status;
    enum status_class meaning;
};

enum status_class classify_status(enum library library, int status);
/* The library's usual status for it. */
int status_of_class(enum library library, enum status_class meaning);

static inline bool is_refusal(enum status_class failure)
{
    return failure == STATUS_INVALID || failure == STATUS_UNSUPPORTED;
}
