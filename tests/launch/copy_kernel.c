/* copy_kernel FILE SM KERNEL CHANGE...: prints the copy of a kernel in a fatbin or in PTX, or says
 * on stderr why there is none. */
#include "devcode/kernel_copy.h"
#include "devcode/ptx_image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct ptx *ptx;

static bool parse(const char *text, void *kernel)
{
    ptx_parse(ptx, text, kernel);
    return !ptx->kernel && !*ptx->error;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        unsigned changes;
    } known[] = {{"block", COPY_FLAT_BLOCK | COPY_CUT_BLOCK},
                 {"flat", COPY_FLAT_BLOCK},
                 {"grid", COPY_FOLDED_GRID},
                 {"registers", COPY_FEWER_REGISTERS},
                 {"phases", COPY_PHASES}};
    static char image[64 << 20];
    struct copy_variant variant = {.max_threads = 1024};
    struct copy_needs needs = {0};
    FILE *file = count > 4 ? fopen(arguments[1], "rb") : NULL;
    if (!file || !fread(image, 1, sizeof image - 1, file))
        return 2;
    for (int i = 4; i < count; i++)
        for (size_t j = 0; j < COUNT(known); j++)
            variant.changes |= strcmp(arguments[i], known[j].name) ? 0 : known[j].changes;

    TEXT(text, 256);
    int sm = (int)strtol(arguments[2], NULL, 10);
    ptx = ptx_new();
    const char *problem = ptx_image_visit(image, sm, sm, parse, arguments[3]);
    if (problem || !ptx->kernel)
        ptx_fail(ptx, "%s", problem ? problem : "no PTX");
    kernel_copy_write(ptx, variant, &needs, &text);
    if (*ptx->error) {
        fprintf(stderr, "%s\n", ptx->error);
        return 1;
    }
    printf("// %u barriers, %s, %u words\n%s", needs.barrier_count,
           needs.barrier_in_loop ? "looped" : "not looped", needs.state.thread_words, text.data);
    return 0;
}
