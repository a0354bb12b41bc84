#include "devcode/decompress.h"

#include <dlfcn.h>

/* Their stable interfaces, declared here so that a build needs no headers. */
size_t ZSTD_decompress(void *to, size_t capacity, const void *from, size_t size);
int LZ4_decompress_safe(const char *from, char *to, int size, int capacity);

#ifdef WITH_COMPRESSORS
#define FUNCTION(library, name) name
#else
/* A user without root cannot install the archives. That build opens the system's library when it
 * first needs one, outside the global scope. */
static void *system_function(const char *soname, const char *name)
{
    void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL);
    return library ? dlsym(library, name) : NULL;
}
#define FUNCTION(library, name) system_function(library, #name)
#endif

bool decompress_zstd(const char *packed, size_t packed_size, char *to, size_t size)
{
    __typeof__(ZSTD_decompress) *decompress = FUNCTION("libzstd.so.1", ZSTD_decompress);
    return decompress && decompress(to, size, packed, packed_size) == size;
}

bool decompress_lz4(const char *packed, size_t packed_size, char *to, size_t size)
{
    __typeof__(LZ4_decompress_safe) *decompress = FUNCTION("liblz4.so.1", LZ4_decompress_safe);
    return decompress && decompress(packed, to, (int)packed_size, (int)size) == (int)size;
}
