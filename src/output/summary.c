#include "output/summary.h"

#include "output/paragraph.h"

#include <inttypes.h>

/* cuwhy cannot see whether the program checked a status, or why it ended. */
static void add_verdict(const struct totals *totals, unsigned notes, struct text *body)
{
    if (ended_badly(totals->ending)) {
        if (notes && !totals->errors)
            text_format(body, ": the note%s above may or may not be why", plural(notes));
    } else if (totals->errors > totals->failed_with_error) {
        text_add(body, ": its results are suspect");
    } else if (totals->errors) {
        text_format(body, ": unless it handled %s, its results may be wrong",
                    totals->errors == 1 ? "that" : "those");
    }
}

void summary_line(const struct totals *totals, unsigned notes, struct text *lines)
{
    TEXT(body, 256);
    uint64_t found = totals->errors - totals->failed_with_error;
    text_format(&body, "%" PRIu64 " of %" PRIu64 " call%s failed",
                ended_badly(totals->ending) ? totals->failed : totals->failed_with_error,
                totals->calls, plural(totals->calls));
    if (totals->injected)
        text_format(&body, " (%" PRIu64 " injected)", totals->injected);
    if (found)
        text_format(&body, ", --check found %" PRIu64 " error%s", found, plural(found));
    if (totals->fixed)
        text_format(&body, ", %" PRIu64 " %s repaired", totals->fixed,
                    totals->fixed > 1 ? "were" : "was");
    if (totals->ending.aborted)
        text_add(&body, ", and the program aborted");
    else if (totals->ending.status == UNKNOWN_EXIT_STATUS)
        text_add(&body, ", and the program has ended");
    else
        text_format(&body, ", and the program exited with status %d", totals->ending.status);
    add_verdict(totals, notes, &body);
    single_line(lines, "", body.data);
    text_free(&body);
}
