#include "cli/doctor_print.h"

#include "cli/usage.h"
#include "output/paragraph.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_WIDTH = 14 };

/* The report is not mixed with a program's output, so it needs no "cuwhy:" on each line. */
static void print_unprefixed(struct text *lines)
{
    for (const char *line = lines->data; *line;) {
        const char *body = line + strlen("cuwhy: "), *end = strchrnul(body, '\n');
        printf("%.*s\n", (int)(end - body), body);
        line = end + (*end == '\n');
    }
    text_free(lines);
}

void print_heading(const char *heading)
{
    TEXT(line, 256);
    single_line(&line, "", heading);
    print_unprefixed(&line);
}

void print_row(const char *label, const char *format, ...)
{
    TEXT(body, 256);
    TEXT(lines, 256);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&body, format, arguments);
    va_end(arguments);
    paragraph(&lines, phrase("  %-*s", LABEL_WIDTH, label).text, 2 + LABEL_WIDTH, body.data);
    print_unprefixed(&lines);
    text_free(&body);
}

void *resized(void *array, size_t count, size_t size)
{
    array = reallocarray(array, count, size);
    if (!array)
        fail(EXIT_USAGE, "out of memory");
    return array;
}
