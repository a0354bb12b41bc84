#include "decode/limits.h"

#include "loader/release.h"

/* One that does not give its version counts as later. */
enum release_age release_age(const struct call *call)
{
    static _Atomic(void *) measured;
    if (measured == call->real)
        return MEASURED_RELEASE;

    struct release release = release_of(call->function->library, call->real);
    bool solver = call->function->library == LIBRARY_CUSOLVER;
    int number = release_number(&release), first = solver ? RELEASE(12, 0, 0) : RELEASE(13, 0, 0),
        last = solver ? RELEASE(12, 0, 4) : RELEASE(13, 1, 99);
    if (!release.major || number > last)
        return LATER_RELEASE;
    if (number < first)
        return OLDER_RELEASE;
    measured = call->real;
    return MEASURED_RELEASE;
}
