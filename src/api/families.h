/* A family is one routine in all its forms: gemm is Sgemm, GemmStridedBatchedEx_64, XtZgemm... */
#pragma once

#include "api/table.h"
#include "util/names.h"

enum { OPERAND_LIMIT = 5 };

/* `name` is the pointer's parameter; Aarray, dA and d_A also count as A. Its leading dimension or
 * increment, type and stride are the parameters beside it. `rows` and `columns` are expressions
 * (api/extent.h). A vector has no columns; a matrix with 0 columns is not used by this call.
 * A ~ before the name marks an operand that is only written. */
struct operand_role {
    const char *name, *rows, *columns;
};

struct family {
    const char *name;
    struct operand_role operands[OPERAND_LIMIT];
};

enum {
    NO_FAMILY,
#define FAMILY(name, ...) FAMILY_##name,
#include "api/families.def"
#undef FAMILY
};

/* NULL where it has none. */
const struct family *family_of(const struct function *function);

static inline bool family_is(const struct family *family, const char *globs)
{
    return family && matches_any(globs, family->name);
}
