/* Brings GCC's unwinder and the start of a Python, both of which cuwhy calls where it finds them.
 */
#include <stdlib.h>

const char *Py_GetVersion(void)
{
    return getenv("NO_SUCH_VARIABLE") ? "" : "0.0";
}
