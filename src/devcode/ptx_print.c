#include "devcode/ptx_print.h"

#include "util/numbers.h"

#include <inttypes.h>

void ptx_print_operand(const struct ptx_operand *operand, struct text *out)
{
    static const char *const brackets[][3] = {
        [PTX_NAME] = {"", "", ""},      [PTX_NUMBER] = {"", "", ""},
        [PTX_ADDRESS] = {"[", "", "]"}, [PTX_VECTOR] = {"{", ", ", "}"},
        [PTX_LIST] = {"(", ", ", ")"},  [PTX_PAIR] = {"", "|", ""},
    };
    text_add(out, operand->negated ? "!" : "");
    text_add(out, brackets[operand->kind][0]);
    if (operand->symbol || operand->text)
        text_add(out, operand->symbol ? operand->symbol->spelling : operand->text);
    if (operand->symbol && operand->offset)
        text_format(out, "+%" PRId64, operand->offset);
    FOR_EACH_LINKED (member, operand->members) {
        ptx_print_operand(member, out);
        text_add(out, member->next ? brackets[operand->kind][1] : "");
    }
    text_add(out, brackets[operand->kind][2]);
}

void ptx_print_guard(const struct ptx_statement *statement, struct text *out)
{
    if (!statement->guard)
        return;
    text_char(out, '@');
    ptx_print_operand(statement->guard, out);
    text_char(out, ' ');
}

void ptx_print_statement(const struct ptx_statement *statement, struct text *out)
{
    if (statement->label) {
        text_format(out, "%s:\n", statement->label->spelling);
        return;
    }
    if (statement->pragma)
        text_format(out, ".pragma %s", statement->pragma);
    ptx_print_guard(statement, out);
    text_add(out, statement->opcode);
    FOR_EACH_LINKED (operand, statement->operands) {
        text_add(out, operand == statement->operands ? " " : ", ");
        ptx_print_operand(operand, out);
    }
    text_add(out, ";\n");
}

void ptx_print_declaration(const struct ptx_symbol *symbol, struct text *out)
{
    static const char *const spaces[] = {
        [PTX_REGISTER] = ".reg",  [PTX_PARAM] = ".param",   [PTX_LOCAL] = ".local",
        [PTX_SHARED] = ".shared", [PTX_GLOBAL] = ".global", [PTX_CONST] = ".const"};
    bool in_words = symbol->space == PTX_LOCAL || symbol->space == PTX_SHARED;
    bool is_dynamic = symbol->space == PTX_SHARED && !symbol->bytes;
    uint32_t alignment =
        in_words ? (uint32_t)most(most(symbol->alignment, ptx_type_bytes(symbol->type)), 4)
                 : symbol->alignment;
    text_format(out, "%s%s ", is_dynamic ? ".extern " : "", spaces[symbol->space]);
    if (alignment)
        text_format(out, ".align %u ", alignment);
    text_format(out, "%s %s", in_words ? ".b32" : symbol->type, symbol->spelling);
    if (in_words || symbol->is_array)
        text_format(out, "[%.0u]", in_words ? ptx_words(symbol) : symbol->count);
    if (symbol->initializer)
        text_format(out, " = %s", symbol->initializer);
}

static void declare_once(struct ptx_symbol *const *symbols, unsigned count, bool *declared,
                         struct text *out)
{
    for (struct ptx_symbol *const *each = symbols; each < symbols + count; each++) {
        const struct ptx_symbol *symbol = *each;
        bool is_own = symbol->space == PTX_REGISTER || symbol->space == PTX_PARAM ||
                      symbol->space == PTX_LOCAL;
        if (!is_own || symbol->is_formal || declared[symbol->id])
            continue;
        declared[symbol->id] = true;
        ptx_print_declaration(symbol, out);
        text_add(out, ";\n");
    }
}

void ptx_print_locals(struct ptx *ptx, const struct ptx_function *function, struct text *out)
{
    bool *declared = ptx_allocate(ptx, ptx->symbol_count + 1);
    struct ptx_accesses accesses;
    FOR_EACH_LINKED (statement, function->body) {
        ptx_accesses_of(statement, &accesses);
        declare_once(accesses.written, accesses.written_count, declared, out);
        declare_once(accesses.read, accesses.read_count, declared, out);
    }
}

static void print_formals(const struct ptx_symbol *formals, struct text *out)
{
    text_char(out, '(');
    FOR_EACH_LINKED (formal, formals) {
        ptx_print_declaration(formal, out);
        text_add(out, formal->next ? ", " : "");
    }
    text_add(out, ") ");
}

static void print_signature(const struct ptx_function *function, struct text *out)
{
    text_add(out, function->body ? ".func " : ".extern .func ");
    if (function->results)
        print_formals(function->results, out);
    text_add(out, function->symbol->spelling);
    print_formals(function->parameters, out);
    text_add(out, function->never_returns ? ".noreturn " : "");
}

void ptx_print_module(struct ptx *ptx, struct text *out)
{
    text_format(out, ".version %s\n.target %s\n.address_size 64\n", ptx->version, ptx->target);
    FOR_EACH_LINKED (variable, ptx->variables) {
        if (variable->features & PTX_USES_GLOBALS)
            continue;
        ptx_print_declaration(variable, out);
        text_add(out, ";\n");
    }
    FOR_EACH_LINKED (function, ptx->kernel->next) {
        print_signature(function, out);
        text_add(out, ";\n");
    }
    FOR_EACH_LINKED (function, ptx->kernel->next) {
        if (!function->body || *ptx->error)
            continue;
        print_signature(function, out);
        text_add(out, "{\n");
        ptx_print_locals(ptx, function, out);
        FOR_EACH_LINKED (statement, function->body)
            ptx_print_statement(statement, out);
        text_add(out, "}\n");
    }
}
