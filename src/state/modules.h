/* Where the program's device code came from, kept for the day it turns out not to run. */
#pragma once

#include "api/call.h"
#include "devcode/fatbin.h"

#include <limits.h>

struct module {
    char path[PATH_MAX]; /* the file that holds it; empty for code made at run time */
    const void *image;   /* in a loaded object, or NULL */
    struct targets targets;
};

/* After a successful load, or a successful lookup of a kernel or module in what was loaded. */
void modules_note_load(const struct call *call);
void modules_note_lookup(const struct call *call);

/* While it stays the same, a handle stands for the same kernel. */
extern _Atomic uint64_t modules_load_count;

/* Some programs ask for a kernel again at each launch. Takes no lock. */
bool modules_lookup_is_repeat(const struct call *call);

/* The code that a load, lookup or launch of the driver's concerns. */
bool module_of(const struct call *call, struct module *module);

/* Whether a lookup has returned this kernel. Its module may have been unloaded since. */
bool modules_have_kernel(const void *handle);

/* The name a kernel was looked up by, for a dead context or a driver before 12.3. */
const char *modules_kernel_symbol(const void *kernel);
