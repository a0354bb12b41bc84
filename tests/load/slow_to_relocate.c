/* The loader runs this resolver before it relocates the libraries that are listed ahead of it. */
void hold_up_the_loader(void);

static void nothing(void)
{
}

__attribute__((used)) static void (*resolve(void))(void)
{
    hold_up_the_loader();
    return nothing;
}

static void resolved_slowly(void) __attribute__((ifunc("resolve")));

void use_it(void)
{
    resolved_slowly();
}
