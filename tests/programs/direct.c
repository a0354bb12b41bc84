/* Calls cublasSgemm_v2 and never takes its address, so the call goes through its PLT.
 * direct [unprotect]: prints two calls' statuses, how many words of its RELRO segment they changed,
 * and whether the segment can then be written. */
#include <cublas_v2.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void call_directly(void)
{
    printf("%d\n", cublasSgemm_v2(NULL, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, NULL, NULL, 1, NULL, 1,
                                  NULL, NULL, 1));
}

#ifdef PROGRAM
static uintptr_t *start, *end;

static int find_relro(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (const ElfW(Phdr) *segment = program->dlpi_phdr; !start; segment++)
        if (segment->p_type == PT_GNU_RELRO) {
            start = (uintptr_t *)(program->dlpi_addr + segment->p_vaddr);
            end = start + segment->p_memsz / sizeof *start;
        }
    return 1;
}

static int is_writable(uintptr_t *word)
{
    int ends[2];
    return pipe(ends) == 0 && write(ends[1], word, 1) == 1 && read(ends[0], word, 1) == 1;
}

int main(int count, char **arguments)
{
    static uintptr_t before[4096];
    int changed = 0;
    dl_iterate_phdr(find_relro, NULL);
    char *page = (char *)((uintptr_t)start & -(uintptr_t)getpagesize());
    if (count > 1 && strcmp(arguments[1], "unprotect") == 0)
        mprotect(page, (size_t)((char *)end - page), PROT_READ | PROT_WRITE);
    memcpy(before, start, (size_t)(end - start) * sizeof *start);
    call_directly();
    call_directly();
    for (const uintptr_t *word = start; word < end; word++)
        changed += *word != before[word - start];
    printf("changed %d, writable %d\n", changed, is_writable(end - 1));
}
#endif
