#include "cli/doctor_libraries.h"

#include "cli/doctor_code.h"
#include "cli/doctor_print.h"
#include "cli/doctor_release.h"
#include "loader/release.h"
#include "util/names.h"

#include <limits.h>
#include <stdlib.h>

struct sonames {
    size_t count;
    struct phrase list[16];
};

static void report_library(enum library library, const struct loaded *loaded)
{
    char real_path[PATH_MAX];
    struct phrase version = installed_version(library, loaded);
    print_row(libraries[library]->name, "%s, %s", *version.text ? version.text : "version unknown",
              realpath(loaded->path, real_path) ? real_path : loaded->path);
}

static void report_mismatch(const struct loaded *list)
{
    const struct loaded *blas = find_library_in(list, LIBRARY_CUBLAS);
    const struct loaded *lt = NULL;
    /* A process may hold two major versions, each with a cuBLASLt of its own. */
    uint64_t position = 0;
    for (const char *name; blas && (name = elf_dynamic_string(&blas->file, DT_NEEDED, &position));)
        for (const struct loaded *each = list; each; each = each->next)
            if (starts_with(name, soname_prefix(LIBRARY_CUBLASLT).text) && equal(each->name, name))
                lt = each;
    if (!lt || !lt->path)
        return;
    struct phrase blas_version = installed_version(LIBRARY_CUBLAS, blas);
    struct phrase lt_version = installed_version(LIBRARY_CUBLASLT, lt);
    bool both_known = *blas_version.text && *lt_version.text;
    const char *advice = "the two work only as a pair, so check LD_LIBRARY_PATH";
    if (both_known && !equal(blas_version.text, lt_version.text))
        print_row("warning", "cuBLAS %s would load cuBLASLt %s, of a different release; %s",
                  blas_version.text, lt_version.text, advice);
    else if (!both_known && !in_same_folder(blas, lt))
        print_row("warning",
                  "%s would load %s, from another folder and perhaps of a different release; %s",
                  blas->path, lt->path, advice);
}

static void report_missing(const struct loaded *list)
{
    for (const struct loaded *each = list->next; each; each = each->next)
        if (!each->path)
            print_row("warning", "%s is not found; %s needs it", each->name,
                      file_name(each->needed_by->path));
    if (list->incomplete)
        print_row("warning",
                  "the search for what %s needs stopped at its limit of %d libraries or %d steps",
                  file_name(list->path), MOST_LIBRARIES, MOST_STEPS);
}

static void add_soname(const char *soname, void *context)
{
    struct sonames *sonames = context;
    for (size_t i = 0; i < sonames->count; i++)
        if (equal(sonames->list[i].text, soname))
            return;
    /* Programs ask for libcublas.so.12, never for the libcublas.so.12.4.5.8 that it leads to. */
    bool full_name = release_in_name(soname).major;
    if (!full_name && sonames->count < COUNT(sonames->list))
        sonames->list[sonames->count++] = phrase("%s", soname);
}

static int newest_first(const void *a, const void *b)
{
    return strverscmp(((const struct phrase *)b)->text, ((const struct phrase *)a)->text);
}

void report_system_libraries(void)
{
    for (enum library library = 0; library < LIBRARY_COUNT; library++) {
        if (!libraries[library]->wheel)
            continue;
        struct sonames sonames = {0};
        bool found = false;
        list_sonames(soname_prefix(library).text, add_soname, &sonames);
        qsort(sonames.list, sonames.count, sizeof *sonames.list, newest_first);
        for (size_t i = 0; i < sonames.count; i++) {
            struct loaded *list = load_library(sonames.list[i].text);
            if (list->path) {
                found = true;
                report_library(library, list);
                report_missing(list);
                if (library == LIBRARY_CUBLAS)
                    report_mismatch(list);
            }
            loaded_free(list);
        }
        if (!found)
            print_row(libraries[library]->name, "none on the search path");
    }
}

static void judge_library(const struct loaded *loaded, const struct gpus *gpus,
                          struct phrase *unusable)
{
    struct file file = loaded->file;
    struct device_code code;
    const char *name = file_name(loaded->name), *problem = device_code_read(&file, &code);
    if (problem)
        print_row("warning", "%s: %s", name, problem);
    for (size_t i = 0; !problem && i < gpus->count; i++) {
        struct gpu_support support = device_code_support(&code, gpus->sm[i]);
        if (support.blocking && support.blocking < code.count)
            print_row("warning", "%s has no code for sm_%d in %zu of its %zu fatbins", name,
                      gpus->sm[i], support.incompatible, code.count);
        else if (support.blocking && !*unusable[i].text)
            unusable[i] = phrase("%s", name);
        else if (!support.blocking && support.uncertain)
            print_row("warning", "%s may not run on sm_%d: %s", name, gpus->sm[i], support.doubt);
    }
    device_code_free(&code);
}

void report_needed_libraries(const char *path, const struct gpus *gpus, struct phrase *unusable)
{
    struct loaded *list = load_file(path);
    for (enum library library = 0; library < LIBRARY_COUNT; library++) {
        if (!libraries[library]->wheel)
            continue;
        for (const struct loaded *each = list; (each = find_library_in(each->next, library));) {
            if (!each->path)
                continue;
            report_library(library, each);
            judge_library(each, gpus, unusable);
        }
    }
    report_missing(list);
    report_mismatch(list);
    loaded_free(list);
}
