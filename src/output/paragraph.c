#include "output/paragraph.h"

#include "output/safe_write.h"

#include <string.h>

/* LONGEST_LINE is below PIPE_BUF, so that a line is written to a pipe atomically. */
enum { WIDTH = 100, LONGEST_LINE = 3000 };

static const char prefix[] = "cuwhy: ";

static void add_printable(struct text *lines, const char *from, size_t length)
{
    size_t start = lines->length;
    for (const char *at = from; at < from + length;) {
        if (lines->length - start > LONGEST_LINE) {
            text_add(lines, "...");
            return;
        }
        struct character character = character_at(at);
        if (character.printable)
            text_bytes(lines, at, character.size);
        else
            text_add(lines, character_spelled(character, at).text);
        at += character.size;
    }
}

void single_line(struct text *lines, const char *label, const char *body)
{
    text_format(lines, "%s%s", prefix, label);
    add_printable(lines, body, strlen(body));
    text_char(lines, '\n');
}

void paragraph(struct text *lines, const char *label, int indent, const char *body)
{
    size_t line_start = lines->length;
    text_format(lines, "%s%s", prefix, label);
    for (bool first = true; *body; first = false) {
        size_t word = strcspn(body, " ");
        if (!first && lines->length - line_start + 1 + word > WIDTH) {
            text_char(lines, '\n');
            line_start = lines->length;
            text_format(lines, "%s%*s", prefix, indent, "");
        } else if (!first) {
            text_char(lines, ' ');
        }
        add_printable(lines, body, word);
        body += word + (body[word] == ' ');
    }
    text_char(lines, '\n');
}

void warn_user(const char *format, ...)
{
    TEXT(body, 256);
    TEXT(lines, 256);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&body, format, arguments);
    va_end(arguments);
    single_line(&lines, "warning: ", body.data);
    stderr_write(&lines);
    text_free(&body);
    text_free(&lines);
}
