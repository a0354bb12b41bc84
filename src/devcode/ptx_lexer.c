#include "devcode/ptx_lexer.h"

#include "util/names.h"

#include <stdlib.h>

enum { LONGEST_TOKEN = 1 << 14, LARGEST_COUNT = 1 << 26 };

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_letter(char character)
{
    return ((character | ' ') >= 'a' && (character | ' ') <= 'z') || character == '_' ||
           character == '$';
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n");
        if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

/* An opcode and its modifiers are one word, as is %tid.x. */
static const char *end_of_word(const char *at, bool with_dots)
{
    for (at++;; at++) {
        if (at[0] == ':' && at[1] == ':')
            at++;
        else if (!is_letter(*at) && !is_digit(*at) && !(with_dots && *at == '.'))
            return at;
    }
}

static const char *end_of_number(const char *start)
{
    const char *end = end_of_word(start, true);
    bool has_exponent = (end[-1] | ' ') == 'e' && memchr(start, '.', (size_t)(end - start));
    return has_exponent && (*end == '+' || *end == '-') ? end_of_word(end, false) : end;
}

void lexer_next(struct lexer *lexer)
{
    const char *at = lexer->start = lexer->end = skip_blanks(lexer->end);
    if (!*at || *lexer->ptx->error) {
        lexer->kind = TOKEN_END;
    } else if (is_letter(*at) || *at == '%' || *at == '.') {
        lexer->kind = *at == '.' ? TOKEN_DIRECTIVE : TOKEN_WORD;
        lexer->end = end_of_word(at, *at != '.');
    } else if (is_digit(*at)) {
        lexer->kind = TOKEN_NUMBER;
        lexer->end = end_of_number(at);
    } else if (*at == '"') {
        lexer->kind = TOKEN_STRING;
        lexer->end = at + 1 + strcspn(at + 1, "\"\n");
        lexer->end += *lexer->end == '"';
    } else {
        lexer->kind = TOKEN_MARK;
        lexer->end++;
    }
}

struct lexer lexer_at(struct ptx *ptx, const char *text)
{
    struct lexer lexer = {ptx, TOKEN_END, text, text};
    lexer_next(&lexer);
    return lexer;
}

bool lexer_is(const struct lexer *lexer, const char *token)
{
    size_t length = (size_t)(lexer->end - lexer->start);
    return lexer->kind != TOKEN_END && strncmp(lexer->start, token, length) == 0 && !token[length];
}

bool lexer_is_any(const struct lexer *lexer, const char *tokens)
{
    char token[32];
    size_t length = (size_t)(lexer->end - lexer->start);
    copy_text(token, length < sizeof token ? length + 1 : 1, lexer->start);
    return listed(tokens, token);
}

bool lexer_accept(struct lexer *lexer, const char *token)
{
    bool is_there = lexer_is(lexer, token);
    if (is_there)
        lexer_next(lexer);
    return is_there;
}

void lexer_unexpected(struct lexer *lexer)
{
    int length = (int)strcspn(lexer->start, ";\r\n");
    if (lexer->kind == TOKEN_END)
        ptx_fail(lexer->ptx, "its PTX ends too early");
    else
        ptx_fail(lexer->ptx, "cuwhy does not understand its PTX at '%.*s'",
                 length < 40 ? length : 40, lexer->start);
    lexer_next(lexer);
}

void lexer_expect(struct lexer *lexer, const char *token)
{
    if (!lexer_accept(lexer, token))
        lexer_unexpected(lexer);
}

const char *lexer_take(struct lexer *lexer, enum token_kind kind)
{
    if (lexer->kind != kind || lexer->end - lexer->start > LONGEST_TOKEN) {
        lexer_unexpected(lexer);
        return "";
    }
    size_t length = (size_t)(lexer->end - lexer->start);
    const char *token = memcpy(ptx_allocate(lexer->ptx, length + 1), lexer->start, length);
    lexer_next(lexer);
    return token;
}

uint32_t lexer_take_count(struct lexer *lexer)
{
    char *end;
    unsigned long count = strtoul(lexer->start, &end, 0);
    if (lexer->kind != TOKEN_NUMBER || end != lexer->end || count > LARGEST_COUNT) {
        lexer_unexpected(lexer);
        return 0;
    }
    lexer_next(lexer);
    return (uint32_t)count;
}

void lexer_skip_line(struct lexer *lexer)
{
    lexer->end += strcspn(lexer->end, "\n");
    lexer_next(lexer);
}

void lexer_skip_group(struct lexer *lexer)
{
    size_t depth = 0;
    do {
        if (lexer->kind == TOKEN_END) {
            lexer_unexpected(lexer);
            return;
        }
        if (lexer->kind == TOKEN_MARK)
            depth += (*lexer->start == '{' || *lexer->start == '(') -
                     (*lexer->start == '}' || *lexer->start == ')');
        lexer_next(lexer);
    } while (depth);
}
