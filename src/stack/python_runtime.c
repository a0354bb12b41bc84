#include "stack/python_runtime.h"

#include "loader/loader_epoch.h"
#include "loader/relocated.h"
#include "util/macros.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Neither function needs the GIL or a started interpreter. */
struct runtime {
    uint64_t loader_changes, epoch; /* at which the rest was found */
    void *(*thread_state)(void);    /* NULL where there is no Python that we can read */
    int (*is_initialized)(void);
    const void *code_type;
    struct python_layout layout;
    bool on_main_thread;
};

/* Thread-local, so that it needs no lock. */
static THREAD_LOCAL struct runtime runtime;

/* A Py_TRACE_REFS build before 3.13 starts every object with two more words. */
static bool objects_have_usual_header(void)
{
    const char *type_of_code_type = (const char *)runtime.code_type + runtime.layout.object_type;
    return *(void *const *)type_of_code_type == loaded_symbol("PyType_Type");
}

static void find_runtime(void)
{
    runtime.thread_state = NULL;
    const char *(*version)(void) = loaded_symbol("Py_GetVersion");
    if (!version || !python_layout_find(version(), loaded_symbol("_PyRuntime"), &runtime.layout))
        return;
    runtime.is_initialized = loaded_symbol("Py_IsInitialized");
    runtime.code_type = loaded_symbol("PyCode_Type");
    runtime.on_main_thread = syscall(SYS_gettid) == getpid();
    if (runtime.is_initialized && runtime.code_type && objects_have_usual_header())
        runtime.thread_state = loaded_symbol("PyGILState_GetThisThreadState");
}

static bool awaits_relocation(const struct object *object, void *unused)
{
    (void)unused;
    return !object_is_relocated(object);
}

static void get_thread_state(struct python_thread *thread)
{
    if (runtime.thread_state)
        *thread = (struct python_thread){.layout = &runtime.layout,
                                         .state = runtime.thread_state(),
                                         .code_type = runtime.code_type,
                                         .interpreter = runtime.thread_state,
                                         .may_be_freed =
                                             !runtime.on_main_thread || !runtime.is_initialized()};
}

/* Runs inside objects_search, which leaves dlerror alone, counts loads and unloads for us, and
 * keeps libpython from being unmapped while we call it. */
static bool refresh_and_get_thread_state(const struct object *first_object, void *thread)
{
    uint64_t changes = first_object->counts.loads + first_object->counts.unloads;
    if (changes != runtime.loader_changes) {
        /* Relocation does not change the counts, so cache nothing while one is pending. */
        runtime.loader_changes = objects_search(awaits_relocation, NULL) ? 0 : changes;
        find_runtime();
    }
    get_thread_state(thread);
    return true;
}

/* If the interpreter is on this thread's stack, the program cannot unload it. */
static bool interpreter_is_on_stack(void *const *callers, unsigned count)
{
    struct object interpreter;
    if (!object_of_code(runtime.thread_state, &interpreter))
        return false;
    for (unsigned i = 0; i < count; i++)
        if ((uintptr_t)callers[i] - interpreter.start < interpreter.end - interpreter.start)
            return true;
    return false;
}

bool python_this_thread(void *const *callers, unsigned count, struct python_thread *thread)
{
    uint64_t epoch = loader_epoch();
    thread->state = NULL;
    if (epoch && epoch == runtime.epoch &&
        (!runtime.thread_state || interpreter_is_on_stack(callers, count)))
        get_thread_state(thread);
    else
        objects_search(refresh_and_get_thread_state, thread);
    runtime.epoch = epoch;
    return thread->state;
}

static bool copy_if_running(const struct object *first_object, void *copy)
{
    struct python_runtime *running = copy;
    refresh_and_get_thread_state(first_object, &(struct python_thread){0});
    if (runtime.thread_state && runtime.is_initialized()) {
        running->thread_state = runtime.thread_state;
        running->is_initialized = runtime.is_initialized;
        running->code_type = runtime.code_type;
        running->layout = runtime.layout;
    }
    return true;
}

bool python_is_running(struct python_runtime *running)
{
    memset(running, 0, sizeof *running);
    objects_search(copy_if_running, running);
    return running->thread_state;
}
