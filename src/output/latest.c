#include "output/latest.h"

#include "state/thread.h"
#include "util/lock.h"
#include "util/names.h"
#include "util/pages.h"

static struct lock lock;
static struct cuwhy_finding of_process;

void latest_note(const struct call *call, const struct finding *finding)
{
    struct thread *thread = this_thread;
    lock_take(&lock);
    of_process =
        (struct cuwhy_finding){.sequence = of_process.sequence + 1, .status = call->status};
    copy_text(of_process.rule, sizeof of_process.rule, finding->rule);
    copy_text(of_process.severity, sizeof of_process.severity, severity_name(finding->severity));
    copy_text(of_process.function, sizeof of_process.function, call_name(call));
    copy_text(of_process.message, sizeof of_process.message, finding->message);
    copy_text(of_process.advice, sizeof of_process.advice, finding->advice);
    if (thread && (thread->finding || (thread->finding = pages_get(sizeof of_process)))) {
        *thread->finding = of_process;
        thread->has_finding = true;
    }
    lock_release(&lock);
}

bool latest_get(bool of_any_thread, struct cuwhy_finding *finding, size_t size)
{
    const struct thread *thread = this_thread;
    lock_take(&lock);
    const struct cuwhy_finding *latest = of_any_thread                   ? &of_process
                                         : thread && thread->has_finding ? thread->finding
                                                                         : NULL;
    bool found = latest && latest->sequence;
    if (found) {
        memset(finding, 0, size);
        memcpy(finding, latest, size < sizeof *latest ? size : sizeof *latest);
    }
    lock_release(&lock);
    return found;
}

void latest_after_fork(void)
{
    of_process.sequence = 0;
}
