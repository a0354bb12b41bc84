#include "api/families.h"

static const struct family families[] = {
#define FAMILY(name, ...) [FAMILY_##name] = {#name, {__VA_ARGS__}},
#include "api/families.def"
};

const struct family *family_of(const struct function *function)
{
    return function->family ? &families[function->family] : NULL;
}
