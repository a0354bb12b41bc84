/* Native callers for tests/stack/python_frames.bats, which builds this as a framework and as a
 * user's code. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

typedef int launcher(void *, int, int, int, int, int, int, int, void *, void *, void *);

void *framework_launch(void *unused);

#ifdef FRAMEWORK
void *framework_launch(void *unused)
{
    launcher *launch = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel");
    launch(NULL, 0, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    return unused;
}

void framework_launch_on_own_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, framework_launch, NULL);
    pthread_join(thread, NULL);
}
#else
void user_step(void)
{
    framework_launch(NULL);
}

/* Given a libpython and a script, also fails in the script, after Py_Finalize and after dlclose. */
int main(int count, char **arguments)
{
    user_step();
    if (count < 3)
        return 0;
    void *python = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
    user_step();
    ((void (*)(void))dlsym(python, "Py_Initialize"))();
    ((int (*)(const char *))dlsym(python, "PyRun_SimpleString"))(arguments[2]);
    ((void (*)(void))dlsym(python, "Py_Finalize"))();
    user_step();
    dlclose(python);
    user_step();
    return 0;
}
#endif
