/* From an image to the copy of its kernel k. */
#include "fuzz.h"

#include "cli/doctor_file.h"
#include "devcode/kernel_copy.h"
#include "devcode/ptx_image.h"

#include <string.h>

static bool try_copy(const char *source, unsigned changes)
{
    struct ptx *ptx = ptx_new();
    struct copy_needs needs;
    TEXT(text, 64);
    ptx_parse(ptx, source, "k");
    if (ptx->kernel)
        kernel_copy_write(ptx, (struct copy_variant){changes, 0}, &needs, &text);
    bool taken = ptx->kernel && !*ptx->error;
    EXPECT(!taken || (strlen(text.data) == text.length && strstr(text.data, ".entry k(")));
    EXPECT(!taken || !needs.barrier_count == !(changes & COPY_PHASES));
    text_free(&text);
    ptx_free(ptx);
    return taken;
}

static bool try_copies(const char *source, void *taken)
{
    *(bool *)taken = try_copy(source, COPY_FOLDED_GRID) + try_copy(source, COPY_PHASES) +
                     try_copy(source, COPY_FLAT_BLOCK | COPY_CUT_BLOCK);
    return true;
}

/* The driver is given no size with an image, so room follows it for whatever its header claims. */
bool try_ptx(const char *bytes, size_t size)
{
    static char image[1 << 20];
    bool taken = false;
    memcpy(image, bytes, size);
    image[size] = '\0';
    EXPECT(ptx_image_bytes(span_read, &(struct span){bytes, size}) <= 256 << 20);
    ptx_image_visit(image, 75, 90, try_copies, &taken);
    return taken;
}
