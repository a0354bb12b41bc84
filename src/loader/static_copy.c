#include "loader/static_copy.h"

#include "loader/embedded.h"
#include "util/names.h"
#include "util/registry.h"

/* The search reads hundreds of megabytes of a large library, so it is done once. */
static struct registry answers = REGISTRY(bool, 64);

bool object_embeds_cublas(const struct object *object)
{
    bool embeds = false;
    if (starts_with(elf_soname(object->elf), "libcublas") ||
        registry_get(&answers, object->headers, &embeds))
        return embeds;
    for (unsigned i = 0; i < object->header_count && !embeds; i++) {
        const ElfW(Phdr) *segment = &object->headers[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            embeds = holds_cublas((const void *)(object->elf.base + segment->p_vaddr),
                                  segment->p_filesz);
    }
    registry_put(&answers, object->headers, &embeds);
    return embeds;
}
