/* What include/cuwhy.h looks up. Other languages may call these directly. */
#include "output/latest.h"
#include "state/phase.h"
#include "util/macros.h"
#include "util/signals.h"

#include <errno.h>

static void set_phase(void *label)
{
    phase_set(label ? label : "");
}

EXPORT void cuwhy_set_phase(const char *label)
{
    int saved_errno = errno;
    with_cleanup(set_phase, NULL, (void *)label);
    errno = saved_errno;
}

struct question {
    int scope;
    struct cuwhy_finding *finding;
    size_t size;
    bool found;
};

static void get_finding(void *argument)
{
    struct question *asked = argument;
    asked->found = latest_get(asked->scope == CUWHY_ANY_THREAD, asked->finding, asked->size);
}

/* `size` is that of the caller's struct, which may be older or newer than ours. */
EXPORT int cuwhy_get_finding(int scope, struct cuwhy_finding *finding, size_t size)
{
    int saved_errno = errno;
    struct question question = {scope, finding, size, false};
    if (finding)
        with_cleanup(get_finding, NULL, &question);
    errno = saved_errno;
    return question.found;
}
