/* What the parser's two files share: ptx_module.c reads declarations, and ptx_body.c instructions.
 */
#pragma once

#include "devcode/ptx_lexer.h"

/* A name in a scope. The module's own have no scope. */
struct binding_of_name {
    const char *name;
    const struct ptx_scope *scope;
    struct ptx_symbol *symbol; /* NULL for one of the module's that has not been needed yet */
    const char *declaration;   /* where such a one starts in the text */
    uint32_t family_size;      /* of %r<8>, whose symbol is the pattern for %r0 to %r7 */
    struct binding_of_name *next;
};

enum { NAME_BUCKETS = 1 << 15 };

struct parser {
    struct ptx *ptx;
    struct ptx_function *last_function;
    struct ptx_symbol *last_variable;
    struct unparsed_body {
        struct ptx_function *function;
        struct lexer lexer;
        const struct ptx_scope *scope;
        struct unparsed_body *next;
    } * unparsed;
    struct binding_of_name *names[NAME_BUCKETS];
};

struct binding_of_name *parser_find(const struct parser *parser, const struct ptx_scope *scope,
                                    const char *name);
struct binding_of_name *parser_bind(struct parser *parser, const struct ptx_scope *scope,
                                    const char *name);

/* Looks outwards from `scope`. A name that is not declared is an error, and gives NULL. */
struct ptx_symbol *parser_resolve(struct parser *parser, const struct ptx_scope *scope,
                                  const char *name);

bool is_at_declaration(const struct lexer *lexer);

/* From its state space to its semicolon. */
void parse_declarations(struct parser *parser, struct lexer *lexer, const struct ptx_scope *scope);

void parse_body(struct parser *parser, struct unparsed_body *body);
