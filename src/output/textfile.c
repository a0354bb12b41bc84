#include "output/textfile.h"

#include "output/guarded_open.h"
#include "output/safe_write.h"
#include "util/clock.h"
#include "util/names.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

void textfile_label(struct text *labels, const char *name, const char *value)
{
    text_format(labels, "%s%s=\"", labels->length ? "," : "", name);
    for (struct character character; *value; value += character.size) {
        character = character_at(value);
        if (*value == '"' || *value == '\\')
            text_char(labels, '\\');
        if (*value == '\n')
            text_add(labels, "\\n");
        else if (character.printable)
            text_bytes(labels, value, character.size);
        else if (character.valid) /* the format has no escape for it, so its backslash is text */
            text_format(labels, "\\%s", character_spelled(character, value).text);
        else
            text_add(labels, "\xef\xbf\xbd");
    }
    text_char(labels, '"');
}

void textfile_family(struct textfile *file, const char *name, const char *help)
{
    file->family = name;
    text_format(file->body, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                ends_with(name, "_total") ? "counter" : "gauge");
}

void textfile_sample(struct textfile *file, double value, ...)
{
    va_list labels;
    va_start(labels, value);
    text_format(file->body, "%s{%s", file->family, file->labels);
    for (const char *name; (name = va_arg(labels, const char *));)
        textfile_label(file->body, name, va_arg(labels, const char *));
    va_end(labels);
    text_add(file->body, "} ");
    text_real(file->body, value, 17);
    text_char(file->body, '\n');
}

bool textfile_replace(const char *path, const struct text *body)
{
    char temporary[PATH_MAX + 32];
    struct stat old;
    /* Renaming over /dev/null or a link would replace it. */
    if (lstat(path, &old) == 0 && !S_ISREG(old.st_mode)) {
        errno = EEXIST;
        return false;
    }
    snprintf(temporary, sizeof temporary, "%s.%x-%" PRIx32, path, getpid(),
             (uint32_t)time_running());
    int descriptor = guarded_open(temporary, O_WRONLY | O_CREAT | O_EXCL);
    if (descriptor < 0)
        return false;
    /* node_exporter runs as another user. */
    bool written = !body->cut && fchmod(descriptor, 0644) == 0 &&
                   safe_write(descriptor, body->data, body->length) == body->length;
    written = close(descriptor) == 0 && written && rename(temporary, path) == 0;
    int error = errno;
    if (!written)
        unlink(temporary);
    errno = error;
    return written;
}
