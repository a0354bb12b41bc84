/* The tokens of PTX text. */
#pragma once

#include "devcode/ptx.h"

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_DIRECTIVE, TOKEN_NUMBER, TOKEN_STRING, TOKEN_MARK };

/* After an error, every token is the end. */
struct lexer {
    struct ptx *ptx;
    enum token_kind kind;
    const char *start, *end; /* of the current token */
};

struct lexer lexer_at(struct ptx *ptx, const char *text);
void lexer_next(struct lexer *lexer);
bool lexer_is(const struct lexer *lexer, const char *token);

/* Whether it is one of these, which have commas between them. */
bool lexer_is_any(const struct lexer *lexer, const char *tokens);

/* Each moves on if the current token is that one. For the second, any other is an error. */
bool lexer_accept(struct lexer *lexer, const char *token);
void lexer_expect(struct lexer *lexer, const char *token);

void lexer_unexpected(struct lexer *lexer);

/* Each returns the current token, which must be of that kind, and moves on. */
const char *lexer_take(struct lexer *lexer, enum token_kind kind);
uint32_t lexer_take_count(struct lexer *lexer);

/* For the directives that end with their line. */
void lexer_skip_line(struct lexer *lexer);

/* From an opening bracket to just past its partner. */
void lexer_skip_group(struct lexer *lexer);
