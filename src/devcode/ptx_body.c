/* Reads a function's instructions. */
#include "devcode/ptx_parser.h"
#include "util/names.h"

#include <stdlib.h>

enum { DEEPEST_SCOPE = 64 };

/* A branch may name a label that comes later, so those are resolved at the function's end. */
struct forward_branch {
    struct ptx_operand *operand;
    const struct ptx_scope *scope;
    struct forward_branch *next;
};

struct body_parser {
    struct parser *parser;
    struct ptx *ptx;
    struct lexer *lexer;
    struct ptx_function *function;
    const struct ptx_scope *scope;
    struct ptx_statement **end;
    struct forward_branch *branches;
    unsigned symbols; /* in the current instruction */
};

static struct ptx_symbol *parse_symbol(struct body_parser *body)
{
    struct ptx_symbol *symbol =
        parser_resolve(body->parser, body->scope, lexer_take(body->lexer, TOKEN_WORD));
    if (++body->symbols > PTX_MOST_SYMBOLS || (symbol && symbol->space == PTX_LABEL))
        lexer_unexpected(body->lexer);
    body->function->features |= symbol ? symbol->features : 0;
    return symbol;
}

static void parse_number(struct body_parser *body, struct ptx_operand *operand)
{
    bool negative = lexer_accept(body->lexer, "-");
    const char *digits = lexer_take(body->lexer, TOKEN_NUMBER);
    uint64_t value = strtoull(digits, NULL, 0);
    operand->offset = (int64_t)(negative ? -value : value);
    operand->text = negative ? ptx_format(body->ptx, "-%s", digits) : digits;
}

/* A name with an optional offset, or a number. */
static struct ptx_operand *parse_term(struct body_parser *body)
{
    struct lexer *lexer = body->lexer;
    struct ptx_operand *operand = ptx_allocate(body->ptx, sizeof *operand);
    operand->negated = lexer_accept(lexer, "!");
    operand->kind = lexer->kind == TOKEN_WORD && !lexer_is(lexer, "_") ? PTX_NAME : PTX_NUMBER;
    if (operand->kind == PTX_NAME)
        operand->symbol = parse_symbol(body);
    if (lexer_accept(lexer, "_"))
        operand->text = "_";
    else if (operand->kind == PTX_NUMBER || lexer_accept(lexer, "+") || lexer_is(lexer, "-"))
        parse_number(body, operand);
    return operand;
}

static struct ptx_operand *parse_group(struct body_parser *body, enum ptx_operand_kind kind,
                                       const char *closing)
{
    struct ptx_operand *group = ptx_allocate(body->ptx, sizeof *group), **end = &group->members;
    group->kind = kind;
    if (lexer_accept(body->lexer, closing))
        return group;
    do
        end = &(*end = parse_term(body))->next;
    while (lexer_accept(body->lexer, ","));
    lexer_expect(body->lexer, closing);
    return group;
}

static struct ptx_operand *parse_operand(struct body_parser *body)
{
    struct lexer *lexer = body->lexer;
    if (lexer_accept(lexer, "{"))
        return parse_group(body, PTX_VECTOR, "}");
    if (lexer_accept(lexer, "("))
        return parse_group(body, PTX_LIST, ")");
    bool is_address = lexer_accept(lexer, "[");
    struct ptx_operand *operand = parse_term(body);
    if (is_address) {
        operand->kind = PTX_ADDRESS;
        lexer_expect(lexer, "]");
    } else if (lexer_accept(lexer, "|")) {
        struct ptx_operand *pair = ptx_allocate(body->ptx, sizeof *pair);
        *pair = (struct ptx_operand){.kind = PTX_PAIR, .members = operand};
        operand->next = parse_term(body);
        return pair;
    }
    return operand;
}

static struct ptx_statement *append(struct body_parser *body)
{
    struct ptx_statement *statement = *body->end = ptx_allocate(body->ptx, sizeof *statement);
    body->end = &statement->next;
    statement->opcode = "";
    return statement;
}

static void parse_branch_target(struct body_parser *body, struct ptx_statement *statement)
{
    struct forward_branch *branch = ptx_allocate(body->ptx, sizeof *branch);
    statement->operands = ptx_allocate(body->ptx, sizeof *statement->operands);
    statement->operands->text = lexer_take(body->lexer, TOKEN_WORD);
    *branch = (struct forward_branch){statement->operands, body->scope, body->branches};
    body->branches = branch;
}

static void check_opcode(struct body_parser *body, const struct ptx_statement *statement)
{
    if (ptx_is(statement, "tex,tld4,txq,suld,sust,sured,suq"))
        ptx_fail(body->ptx, "it uses a texture or a surface");
    else if (strstr(statement->opcode, "cluster") || ptx_is(statement, "mapa,getctarank"))
        ptx_fail(body->ptx, "it uses clusters");
    else if (!ptx_instruction_features(statement, &body->function->features))
        ptx_fail(body->ptx, "cuwhy does not know the instruction '%.40s' in its PTX",
                 statement->opcode);
}

/* A function's name may appear only as the target of a call. */
static void check_calls(struct body_parser *body, const struct ptx_statement *statement)
{
    struct ptx_accesses accesses;
    unsigned functions = 0;
    ptx_accesses_of(statement, &accesses);
    for (unsigned i = 0; i < accesses.read_count; i++)
        functions += accesses.read[i]->space == PTX_FUNCTION;
    const struct ptx_function *callee = ptx_callee(statement);
    if (ptx_is(statement, "call") ? !callee || callee == body->ptx->kernel || functions != 1
                                  : functions)
        ptx_fail(body->ptx, "it makes an indirect call, or takes a function's address");
}

static void parse_instruction(struct body_parser *body, struct ptx_statement *statement)
{
    check_opcode(body, statement);
    if (ptx_is(statement, "bra")) {
        parse_branch_target(body, statement);
    } else if (!lexer_is(body->lexer, ";")) {
        struct ptx_operand **end = &statement->operands;
        do
            end = &(*end = parse_operand(body))->next;
        while (lexer_accept(body->lexer, ","));
    }
    lexer_expect(body->lexer, ";");
    check_calls(body, statement);
}

static void parse_label(struct body_parser *body, struct ptx_statement *statement, const char *name)
{
    if (lexer_is_any(body->lexer, ".callprototype,.calltargets"))
        ptx_fail(body->ptx, "it makes an indirect call, or takes a function's address");
    if (parser_find(body->parser, body->scope, name))
        ptx_fail(body->ptx, "its PTX declares '%.60s' twice", name);
    statement->label =
        ptx_new_symbol(body->ptx, &(struct ptx_symbol){.name = name, .space = PTX_LABEL});
    parser_bind(body->parser, body->scope, name)->symbol = statement->label;
}

static void parse_statement(struct body_parser *body)
{
    struct lexer *lexer = body->lexer;
    struct ptx_statement *statement = append(body);
    body->symbols = 0;
    if (lexer_accept(lexer, ".pragma")) {
        statement->pragma = lexer_take(lexer, TOKEN_STRING);
        lexer_expect(lexer, ";");
        return;
    }
    if (lexer_accept(lexer, "@") && !(statement->guard = parse_term(body))->symbol)
        lexer_unexpected(lexer);
    const char *word = lexer_take(lexer, TOKEN_WORD);
    if (!statement->guard && lexer_accept(lexer, ":")) {
        parse_label(body, statement, word);
    } else {
        statement->opcode = word;
        parse_instruction(body, statement);
    }
}

static void resolve_branches(struct body_parser *body)
{
    for (struct forward_branch *branch = body->branches; branch && !*body->ptx->error;
         branch = branch->next) {
        struct ptx_symbol *label = branch->operand->symbol =
            parser_resolve(body->parser, branch->scope, branch->operand->text);
        if (label && label->space != PTX_LABEL)
            ptx_fail(body->ptx, "it makes an indirect branch");
    }
}

void parse_body(struct parser *parser, struct unparsed_body *unparsed)
{
    struct lexer *lexer = &unparsed->lexer;
    struct body_parser body = {parser,
                               parser->ptx,
                               lexer,
                               unparsed->function,
                               unparsed->scope,
                               &unparsed->function->body,
                               NULL,
                               0};
    unsigned depth = 0;
    do {
        if (depth < DEEPEST_SCOPE && lexer_accept(lexer, "{")) {
            struct ptx_scope *inner = ptx_allocate(body.ptx, sizeof *inner);
            inner->outer = body.scope;
            body.scope = inner;
            depth++;
        } else if (lexer_accept(lexer, "}")) {
            body.scope = body.scope->outer;
            depth--;
        } else if (lexer_is(lexer, ".loc")) {
            lexer_skip_line(lexer);
        } else if (is_at_declaration(lexer)) {
            parse_declarations(parser, lexer, body.scope);
        } else if (!lexer_accept(lexer, ";")) {
            parse_statement(&body);
        }
    } while (depth && !*body.ptx->error);
    /* So that no path runs off the end. */
    append(&body)->opcode = "ret";
    resolve_branches(&body);
}
