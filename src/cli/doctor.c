#include "cli/doctor.h"

#include "api/library.h"
#include "cli/doctor_code.h"
#include "cli/doctor_libraries.h"
#include "cli/doctor_print.h"
#include "cli/doctor_release.h"
#include "cli/usage.h"
#include "devcode/jit_work.h"
#include "util/names.h"

#include <stdlib.h>

/* In order of gravity: the worst is the exit status. */
enum outcome { CAN_RUN, CANNOT_RUN, UNREADABLE };

static _Noreturn void show_help(void)
{
    puts("usage: cuwhy doctor [--gpu sm_XX] [FILE...]\n"
         "\n"
         "Reports the driver, the GPUs and the CUDA libraries that would load, and whether each\n"
         "FILE (a program, shared library, object, fatbin or cubin) can run. FILE is only read.\n"
         "\n"
         "  --gpu sm_XX  judge against this architecture, instead of this machine's GPUs\n"
         "\n"
         "exit status: 0 no FILE is known to fail, 1 one cannot run, 2 bad usage or a FILE that\n"
         "cannot be read");
    exit(EXIT_SUCCESS);
}

/* sm_90a and sm_100f name code, and the GPU that they mean is sm_90 or sm_100. */
static int parse_gpu(const char *name)
{
    const char *number = starts_with(name, "sm_") ? name + strlen("sm_") : "";
    size_t digits = strspn(number, "0123456789");
    const char *suffix = number + digits;
    if (digits < 2 || digits > 3 || *number == '0' ||
        (*suffix && !equal(suffix, "a") && !equal(suffix, "f")))
        fail(EXIT_USAGE, "bad --gpu '%s': name an architecture, such as sm_90", name);
    return (int)strtol(number, NULL, 10);
}

/* Moves the files to the front of `arguments`, and returns how many there are. */
static int read_arguments(int count, char **arguments, struct gpus *chosen)
{
    int files = 0;
    bool in_options = true;
    for (int i = 1; i < count; i++) {
        const char *word = arguments[i];
        if (!in_options || *word != '-') {
            arguments[files++] = arguments[i];
        } else if (equal(word, "--")) {
            in_options = false;
        } else if (equal(word, "--help") || equal(word, "-h")) {
            show_help();
        } else if (starts_with(word, "--gpu=")) {
            gpus_add(chosen, parse_gpu(word + strlen("--gpu=")));
        } else if (!equal(word, "--gpu")) {
            fail(EXIT_USAGE, "unknown option '%s'; see cuwhy doctor --help", word);
        } else if (++i < count) {
            gpus_add(chosen, parse_gpu(arguments[i]));
        } else {
            fail(EXIT_USAGE, "--gpu needs a value; see cuwhy doctor --help");
        }
    }
    return files;
}

static void report_static_cublas(enum static_calls calls)
{
    const char *label = libraries[LIBRARY_CUBLAS]->name;
    const char *opening = "static: a copy is embedded in this file, and cuwhy sees";
    if (calls == CALLS_THROUGH_PLT)
        print_row(label, "%s its calls", opening);
    else if (calls == CALLS_PATCHABLE)
        print_row(label, "%s its calls only under --fix or --check", opening);
    else
        print_row(label, "%s only its driver calls: %s", opening, static_calls_obstacle(calls));
}

static void report_contents(const struct device_code *code, bool static_cublas)
{
    TEXT(list, 256);
    targets_describe(&code->all, &list);
    if (code->count > 1)
        print_row("device code", "%s, in %zu fatbins", list.data, code->count);
    else if (code->count)
        print_row("device code", "%s", list.data);
    else if (code->unlinked)
        print_row("device code",
                  "only for link-time optimisation (LTO IR): examine the linked file");
    else
        print_row("device code", "none");
    if (static_cublas)
        report_static_cublas(code->cublas_calls);
    text_free(&list);
}

static bool report_support(const struct device_code *code, int sm, bool static_cublas,
                           const char *unusable_library)
{
    struct phrase label = phrase("sm_%d", sm);
    struct gpu_support support = device_code_support(code, sm);
    if (*unusable_library && !support.blocking) {
        print_row(label.text, "cannot run: it needs %s, which has no code for this GPU",
                  unusable_library);
        print_row("help", "install a build for a CUDA release that supports this GPU");
        return false;
    }
    if (!code->count)
        return true;
    TEXT(words, 256);
    gpu_support_describe(code, support, &words);
    print_row(label.text, "%s", words.data);
    text_free(&words);
    uint64_t jit_bytes = device_code_jit_bytes(code, sm);
    if (jit_bytes >= LONG_JIT_BYTES)
        print_row("first run", "may stand still for %s while the driver compiles up to %s of PTX",
                  jit_duration(jit_bytes).text, byte_size(jit_bytes).text);
    bool is_seen = code->cublas_calls == CALLS_THROUGH_PLT || code->cublas_calls == CALLS_PATCHABLE;
    if (support.blocking && !support.native && static_cublas && is_seen &&
        targets_end_before(&code->all, sm))
        print_row("help", "if only cuBLAS's kernels are missing, cuwhy --fix runs it with a newer "
                          "cuBLAS");
    if (support.blocking)
        print_row("help",
                  "rebuild it with -gencode arch=compute_%d,code=sm_%d%s, or install a "
                  "build that supports this GPU",
                  sm, sm, static_cublas ? " and a cuBLAS that knows this GPU" : "");
    else if (support.uncertain)
        print_row("help",
                  "run it under cuwhy to find out; a build with -gencode "
                  "arch=compute_%d,code=sm_%d leaves no doubt",
                  sm, sm);
    return !support.blocking;
}

static enum outcome report_file(const char *path, const struct file *file,
                                const struct device_code *code, const struct gpus *gpus)
{
    /* The shared cuBLAS is a copy of cuBLAS too, as is one that a wheel has renamed. And cuwhy's
     * own library exports all its names. */
    const char *soname = elf_dynamic_string(file, DT_SONAME, &(uint64_t){0});
    bool static_cublas =
        code->holds_cublas && !(soname && matches_any("libcublas* libcuwhy.so", soname));
    putchar('\n');
    print_heading(path);
    report_contents(code, static_cublas);
    struct phrase unusable[COUNT(gpus->sm)] = {0};
    report_needed_libraries(path, gpus, unusable);
    bool can_run = true;
    for (size_t i = 0; i < gpus->count; i++)
        can_run &= report_support(code, gpus->sm[i], static_cublas, unusable[i].text);
    if (code->count && !gpus->count)
        print_row("verdict",
                  "none, since there is no GPU to judge against; name one with --gpu sm_XX");
    return can_run ? CAN_RUN : CANNOT_RUN;
}

static enum outcome examine(const char *path, const struct gpus *gpus)
{
    struct file file;
    struct device_code code = {0};
    const char *problem = file_open(path, &file);
    if (!problem)
        problem = device_code_read(&file, &code);
    if (problem)
        complain("%s: %s", path, problem);
    enum outcome outcome = problem ? UNREADABLE : report_file(path, &file, &code, gpus);
    device_code_free(&code);
    file_close(&file);
    return outcome;
}

int doctor_command(int count, char **arguments)
{
    struct gpus chosen = {0};
    int files = read_arguments(count, arguments, &chosen);
    forbid_running(arguments, files);

    print_heading("this machine");
    struct gpus present = report_driver_and_gpus();
    report_system_libraries();

    enum outcome worst = CAN_RUN;
    for (int i = 0; i < files; i++) {
        enum outcome outcome = examine(arguments[i], chosen.count ? &chosen : &present);
        worst = outcome > worst ? outcome : worst;
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(UNREADABLE, "cannot write the report");
    return (int)worst;
}
