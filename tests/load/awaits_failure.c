/* A plugin for half_loaded that brings no unwinder. */
void hold_up_the_loader(void);
void await_the_failure(void);

__attribute__((constructor)) static void start(void)
{
    hold_up_the_loader();
    await_the_failure();
}
