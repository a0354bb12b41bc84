/* A name on its way into JSON, a metric's label and the terminal. The C library is the judge. */
#include "fuzz.h"

#include "output/colour.h"
#include "output/json.h"
#include "output/paragraph.h"
#include "output/safe_write.h"
#include "output/textfile.h"
#include "stack/demangle.h"
#include "util/names.h"

#include <wchar.h>
#include <wctype.h>

/* Moves past one character, or past one byte of what is none, which gives WEOF. */
static wint_t take_character(const char **text)
{
    wchar_t code;
    size_t size = mbrtowc(&code, *text, strnlen(*text, 4), &(mbstate_t){0});
    bool valid = size <= 4 && code <= 0x10ffff;
    *text += valid ? size : 1;
    return valid ? (wint_t)code : WEOF;
}

bool is_plain_text(const char *text)
{
    static const wchar_t bidirectional[] = {0x61c,  0x200e, 0x200f, 0x202a, 0x202b, 0x202c, 0x202d,
                                            0x202e, 0x2066, 0x2067, 0x2068, 0x2069, 0};
    while (*text) {
        wint_t code = take_character(&text);
        if (code == WEOF || (iswcntrl(code) && code != '\n') ||
            wcschr(bidirectional, (wchar_t)code))
            return false;
    }
    return true;
}

/* In place of the library's own, so that every warning is checked. */
void stderr_write(const struct text *lines)
{
    EXPECT(is_plain_text(lines->data));
}

static void check_json(const char *name)
{
    TEXT(json, 256);
    json_string(&json, NULL, name);
    EXPECT(is_plain_text(json.data) && !strchr(json.data, '\n') && *json.data == '"');
    const char *at = json.data + 1;
    while (*name) {
        EXPECT(*at && *at != '"');
        wint_t given = take_character(&name), written = take_character(&at);
        if (written == '\\') {
            EXPECT(*at == 'u' && strspn(at + 1, "0123456789abcdef") >= 4);
            written = (wint_t)strtoul(phrase("%.4s", at + 1).text, NULL, 16);
            at += strlen("u0000");
        }
        EXPECT(written == (given == WEOF ? REPLACEMENT_CHARACTER : given));
    }
    EXPECT(equal(at, "\""));
    text_free(&json);
}

static void check_label(const char *name)
{
    TEXT(label, 256);
    textfile_label(&label, "a", name);
    EXPECT(is_plain_text(label.data) && starts_with(label.data, "a=\""));
    const char *at = label.data + strlen("a=\"");
    for (; *(at += strcspn(at, "\\\"\n")) == '\\'; at += 2)
        EXPECT(at[1] && strchr("\\\"n", at[1]));
    EXPECT(equal(at, "\""));
    text_free(&label);
}

static void check_terminal(const char *name)
{
    TEXT(lines, 256);
    TEXT(painted, 256);
    single_line(&lines, "warning: ", name);
    EXPECT(strchr(lines.data, '\n') == lines.data + lines.length - 1);
    paragraph(&lines, "error[a.b]: ", 2, name);
    EXPECT(is_plain_text(lines.data));
    for (const char *line = lines.data; *line; line = strchr(line, '\n') + 1)
        EXPECT(starts_with(line, "cuwhy: "));
    add_colour(&painted, lines.data);
    EXPECT(painted.length > lines.length);
    text_free(&lines);
    text_free(&painted);
}

bool try_text(const char *text)
{
    TEXT(demangled, 256);
    TEXT(name, 256);
    demangle(text, &demangled);
    char *exact = strdup(demangled.data);
    EXPECT(exact);
    short_name(exact, &name);
    free(exact);
    text_free(&demangled);
    text_free(&name);
    check_json(text);
    check_label(text);
    check_terminal(text);
    return is_plain_text(text);
}
