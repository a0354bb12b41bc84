/* A Python whose only import is in a program at a fixed address, lower than that Python's size. */
const char *version_from_the_program(void);

#ifdef LIBRARY
char bulk[64 << 20];

const char *Py_GetVersion(void)
{
    return version_from_the_program();
}
#else
#include "calls.h"

const char *version_from_the_program(void)
{
    dprintf(STDOUT_FILENO, "Python was asked\n");
    return "0.0";
}

int main(void)
{
    fail();
    return 0;
}
#endif
