/* layouts LIBRARY [HIDDEN]: prints a layout's fields as cuwhy reads them, and how many it must ask
 * for. The library seems not to have the function HIDDEN. */
#include "libs/blas/layout_fields.h"
#include "loader/objects.h"

#include <dlfcn.h>
#include <stdio.h>

static void *library;
static const char *hidden;

void *sibling_symbol(const void *real, const char *name)
{
    (void)real;
    return hidden && strcmp(name, hidden) == 0 ? NULL : dlsym(library, name);
}

#define FUNCTION(name) ((__typeof__(name) *)dlsym(library, #name))

int main(int count, char **arguments)
{
    cublasLtMatrixLayout_t layout;
    int32_t batch = 7;
    int asked = 0;
    hidden = count > 2 ? arguments[2] : NULL;
    if (!(library = dlopen(arguments[1], RTLD_NOW)) ||
        FUNCTION(cublasLtMatrixLayoutCreate)(&layout, CUDA_R_16F, 5000000000, 3, 5000000008) ||
        FUNCTION(cublasLtMatrixLayoutSetAttribute)(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                                   &batch, sizeof batch))
        return 1;
    struct layout_reader reader = layout_reader_beside(NULL);
    for (enum layout_field field = 0; field < LAYOUT_FIELDS; field++) {
        printf("%ld ", layout_read(&reader, layout, field));
        asked += reader.places[field] < 0;
    }
    printf("asked %d\n", asked);
}
