#include "output/colour.h"

#include "util/names.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static const struct style {
    const char *start, *code;
} styles[] = {
    {"cuwhy: error[", "1;31"}, {"cuwhy: warning[", "1;33"}, {"cuwhy: warning:", "1;33"},
    {"cuwhy: note[", "1;36"},  {"cuwhy: fixed[", "1;32"},   {"cuwhy:   help  ", "1"},
};

bool stderr_takes_colour(void)
{
    int saved_errno = errno;
    bool terminal = isatty(STDERR_FILENO);
    errno = saved_errno;
    if (!terminal)
        return false;
    const char *refusal = getenv("NO_COLOR"), *kind = getenv("TERM");
    return !(refusal && *refusal) && !(kind && equal(kind, "dumb"));
}

static const char *code_for(const char *line)
{
    for (size_t i = 0; i < COUNT(styles); i++)
        if (starts_with(line, styles[i].start))
            return styles[i].code;
    return NULL;
}

void add_colour(struct text *painted, const char *lines)
{
    for (const char *at = lines; *at;) {
        const char *code = code_for(at);
        if (code) {
            const char *label = strchr(at, ' ');
            label += strspn(label, " ");
            int length = (int)strcspn(label, " \n");
            text_format(painted, "%.*s\033[%sm%.*s\033[0m", (int)(label - at), at, code, length,
                        label);
            at = label + length;
        }
        size_t rest = strcspn(at, "\n");
        rest += at[rest] == '\n';
        text_bytes(painted, at, rest);
        at += rest;
    }
}
