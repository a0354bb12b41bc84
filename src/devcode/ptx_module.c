/* Reads a module's declarations. It first only notes where each one starts, and parses those that
 * the kernel reaches. So the rest of a module may hold anything. */
#include "devcode/ptx_parser.h"
#include "util/names.h"
#include "util/numbers.h"

#define LINKAGES ".visible,.extern,.weak,.common"

enum { LARGEST_VARIABLE = 1 << 30, LONGEST_INITIALIZER = 1 << 20 };

static size_t bucket_of(const struct ptx_scope *scope, const char *name)
{
    return hash_text((uintptr_t)scope, name) % NAME_BUCKETS;
}

struct binding_of_name *parser_find(const struct parser *parser, const struct ptx_scope *scope,
                                    const char *name)
{
    struct binding_of_name *found = parser->names[bucket_of(scope, name)];
    while (found && (found->scope != scope || !equal(found->name, name)))
        found = found->next;
    return found;
}

struct binding_of_name *parser_bind(struct parser *parser, const struct ptx_scope *scope,
                                    const char *name)
{
    struct binding_of_name *binding = ptx_allocate(parser->ptx, sizeof *binding),
                           **first = &parser->names[bucket_of(scope, name)];
    *binding = (struct binding_of_name){.name = name, .scope = scope, .next = *first};
    return *first = binding;
}

static const struct {
    const char *directive;
    enum ptx_space space;
} spaces[] = {{".reg", PTX_REGISTER},  {".param", PTX_PARAM},   {".local", PTX_LOCAL},
              {".shared", PTX_SHARED}, {".global", PTX_GLOBAL}, {".const", PTX_CONST}};

bool is_at_declaration(const struct lexer *lexer)
{
    for (size_t i = 0; i < COUNT(spaces); i++)
        if (lexer_is(lexer, spaces[i].directive))
            return true;
    return false;
}

/* Its state space, alignment and type. What follows .ptr describes what a parameter points to. */
static void parse_type(struct lexer *lexer, struct ptx_symbol *symbol)
{
    bool of_pointee = false;
    if (!is_at_declaration(lexer))
        lexer_unexpected(lexer);
    for (size_t i = 0; i < COUNT(spaces); i++)
        symbol->space = lexer_is(lexer, spaces[i].directive) ? spaces[i].space : symbol->space;
    for (lexer_next(lexer); lexer->kind == TOKEN_DIRECTIVE;) {
        if (lexer_is_any(lexer, ".texref,.samplerref,.surfref")) {
            ptx_fail(lexer->ptx, "it uses a texture or a surface");
            lexer_next(lexer);
        } else if (lexer_accept(lexer, ".align")) {
            uint32_t alignment = lexer_take_count(lexer);
            symbol->alignment = of_pointee ? symbol->alignment : alignment;
        } else if (lexer_accept(lexer, ".attribute")) {
            lexer_skip_group(lexer);
        } else if (lexer_is(lexer, ".ptr") || (of_pointee && is_at_declaration(lexer))) {
            of_pointee = true;
            lexer_next(lexer);
        } else if (symbol->type) {
            lexer_unexpected(lexer);
        } else {
            symbol->type = lexer_take(lexer, TOKEN_DIRECTIVE);
        }
    }
    symbol->type = symbol->type ? symbol->type : "";
    symbol->bytes = ptx_type_bytes(symbol->type);
    if (!symbol->bytes && !(symbol->space == PTX_REGISTER && equal(symbol->type, ".pred")))
        ptx_fail(lexer->ptx, "cuwhy does not know the type '%.20s' in its PTX", symbol->type);
}

static void parse_dimensions(struct lexer *lexer, struct ptx_symbol *symbol)
{
    int64_t count = 1;
    while (symbol->space != PTX_REGISTER && lexer_accept(lexer, "[")) {
        symbol->is_array = true;
        count = product(count, lexer_is(lexer, "]") ? 0 : lexer_take_count(lexer));
        lexer_expect(lexer, "]");
    }
    if (product(count, symbol->bytes) > LARGEST_VARIABLE)
        ptx_fail(lexer->ptx, "it uses a variable of more than 1 GiB");
    symbol->count = symbol->is_array ? (uint32_t)count : 0;
    symbol->bytes *= (uint32_t)count;
}

/* Strings and tables that the compiler made are never written, and the driver cannot look them up.
 */
static void parse_initializer(struct lexer *lexer, struct ptx_symbol *symbol)
{
    const char *start = lexer->start;
    bool is_plain = matches_any("$str* __unnamed_* __cudart_* __const* _$_str*", symbol->name);
    for (; lexer->kind != TOKEN_END && !lexer_is(lexer, ";"); lexer_next(lexer))
        is_plain &= lexer->kind != TOKEN_WORD;
    if (is_plain && lexer->start - start < LONGEST_INITIALIZER)
        symbol->initializer = ptx_format(lexer->ptx, "%.*s", (int)(lexer->start - start), start);
}

static struct ptx_symbol *parse_declarator(struct parser *parser, struct lexer *lexer,
                                           const struct ptx_scope *scope,
                                           const struct ptx_symbol *type)
{
    struct ptx_symbol *symbol = ptx_new_symbol(parser->ptx, type);
    symbol->name = lexer_take(lexer, TOKEN_WORD);
    struct binding_of_name *binding = parser_bind(parser, scope, symbol->name);
    binding->symbol = symbol;
    if (symbol->space == PTX_REGISTER && lexer_accept(lexer, "<")) {
        binding->family_size = lexer_take_count(lexer);
        lexer_expect(lexer, ">");
    }
    parse_dimensions(lexer, symbol);
    if (symbol->space >= PTX_GLOBAL && lexer_accept(lexer, "="))
        parse_initializer(lexer, symbol);
    if (symbol->space >= PTX_SHARED) {
        *(parser->last_variable ? &parser->last_variable->next : &parser->ptx->variables) = symbol;
        parser->last_variable = symbol;
        symbol->features = symbol->space == PTX_SHARED                           ? PTX_USES_SHARED
                           : symbol->space == PTX_GLOBAL && !symbol->initializer ? PTX_USES_GLOBALS
                                                                                 : 0;
    }
    return symbol;
}

void parse_declarations(struct parser *parser, struct lexer *lexer, const struct ptx_scope *scope)
{
    struct ptx_symbol type = {0};
    parse_type(lexer, &type);
    do
        parse_declarator(parser, lexer, scope, &type);
    while (lexer_accept(lexer, ","));
    lexer_expect(lexer, ";");
}

static struct ptx_symbol *parse_formals(struct parser *parser, struct lexer *lexer,
                                        const struct ptx_scope *scope)
{
    struct ptx_symbol *first = NULL, **last = &first;
    if (!lexer_accept(lexer, "(") || lexer_accept(lexer, ")"))
        return NULL;
    do {
        struct ptx_symbol type = {.is_formal = true};
        parse_type(lexer, &type);
        if (type.space > PTX_PARAM)
            ptx_fail(parser->ptx, "a parameter in its PTX is in the wrong state space");
        else
            last = &(*last = parse_declarator(parser, lexer, scope, &type))->next;
    } while (lexer_accept(lexer, ","));
    lexer_expect(lexer, ")");
    return first;
}

static void parse_attribute(struct lexer *lexer, struct ptx_function *function)
{
    const char *start = lexer->start, *bounds = function->launch_bounds;
    bool is_bound =
        lexer_is_any(lexer, ".maxntid,.reqntid") || (bounds && lexer_is(lexer, ".minnctapersm"));
    if (lexer_is_any(lexer,
                     ".explicitcluster,.reqnctapercluster,.maxclusterrank,.blocksareclusters"))
        ptx_fail(lexer->ptx, "it uses clusters");
    else if (!is_bound && !lexer_is_any(lexer, ".minnctapersm,.maxnreg,.noreturn"))
        lexer_unexpected(lexer);
    function->never_returns |= lexer_is(lexer, ".noreturn");
    do
        lexer_next(lexer);
    while (lexer->kind == TOKEN_NUMBER || lexer_is(lexer, ","));
    if (is_bound && lexer->start - start < 256)
        function->launch_bounds =
            ptx_format(lexer->ptx, "%s\n%.*s", bounds && strlen(bounds) < 256 ? bounds : "",
                       (int)(lexer->start - start), start);
}

static struct ptx_symbol *parse_function(struct parser *parser, struct lexer *lexer)
{
    struct ptx *ptx = parser->ptx;
    struct ptx_function *function = ptx_allocate(ptx, sizeof *function);
    const struct ptx_scope *scope = ptx_allocate(ptx, sizeof *scope);
    function->results = parse_formals(parser, lexer, scope);
    function->symbol =
        ptx_new_symbol(ptx, &(struct ptx_symbol){.name = lexer_take(lexer, TOKEN_WORD),
                                                 .space = PTX_FUNCTION,
                                                 .function = function});
    function->parameters = parse_formals(parser, lexer, scope);
    while (lexer->kind == TOKEN_DIRECTIVE)
        parse_attribute(lexer, function);
    *(parser->last_function ? &parser->last_function->next : &ptx->kernel) = function;
    parser->last_function = function;

    if (lexer_is(lexer, "{")) {
        struct unparsed_body *body = ptx_allocate(ptx, sizeof *body);
        *body = (struct unparsed_body){function, *lexer, scope, parser->unparsed};
        parser->unparsed = body;
    } else if (listed("vprintf,__assertfail,malloc,free", function->symbol->name)) {
        function->symbol->spelling = function->symbol->name;
    } else {
        ptx_fail(ptx,
                 "it calls %.60s, which is in another file; build with -rdc=false, or put both in "
                 "one file",
                 function->symbol->name);
    }
    return function->symbol;
}

static struct ptx_symbol *parse_module_symbol(struct parser *parser, const char *declaration)
{
    struct lexer lexer = lexer_at(parser->ptx, declaration);
    struct ptx_symbol type = {0};
    while (lexer_is_any(&lexer, LINKAGES))
        lexer_next(&lexer);
    if (lexer_accept(&lexer, ".func") || lexer_accept(&lexer, ".entry"))
        return parse_function(parser, &lexer);
    parse_type(&lexer, &type);
    if (type.space < PTX_SHARED)
        ptx_fail(parser->ptx, "its PTX has a register or a local variable outside any function");
    return parse_declarator(parser, &lexer, NULL, &type);
}

static struct ptx_symbol *special_register(struct parser *parser, const char *name)
{
    static const struct {
        const char *globs;
        unsigned features;
    } known[] = {
        {"%tid.[xyz] %ntid.[xyz] %ctaid.[xyz] %nctaid.[xyz]", PTX_USES_INDICES},
        {"%envreg[12]", PTX_USES_ENVREG},
        {"%warpid %nwarpid", PTX_USES_WARP_ID},
        {"%smid %nsmid %gridid", PTX_USES_SM_OR_GRID_ID},
        {"%dynamic_smem_size %total_smem_size", PTX_USES_SHARED},
        {"%reserved_smem_offset_*", PTX_USES_RESERVED_SHARED},
        {"%laneid %lanemask_?? %clock %clock64 %clock_hi %globaltimer* WARP_SZ", 0},
    };
    for (size_t i = 0; i < COUNT(known); i++) {
        if (!matches_any(known[i].globs, name))
            continue;
        struct ptx_symbol *symbol = ptx_new_symbol(
            parser->ptx, &(struct ptx_symbol){
                             .name = name, .space = PTX_SPECIAL, .features = known[i].features});
        symbol->spelling = name;
        return parser_bind(parser, NULL, name)->symbol = symbol;
    }
    if (*name == '%' && strstr(name, "cluster"))
        ptx_fail(parser->ptx, "it uses clusters");
    ptx_fail(parser->ptx, "cuwhy does not know '%.60s' in its PTX", name);
    return NULL;
}

/* %r5, where the scope declares %r<8>. */
static struct ptx_symbol *family_member(struct parser *parser, const struct ptx_scope *scope,
                                        const char *name)
{
    size_t stem = strlen(name);
    while (stem && name[stem - 1] >= '0' && name[stem - 1] <= '9')
        stem--;
    const char *digits = name + stem;
    const struct binding_of_name *family =
        *digits ? parser_find(parser, scope, phrase("%.*s", (int)stem, name).text) : NULL;
    if (!family || (*digits == '0' && digits[1]) || take_decimal(&digits) >= family->family_size)
        return NULL;
    return parser_bind(parser, scope, name)->symbol = ptx_new_symbol(parser->ptx, family->symbol);
}

struct ptx_symbol *parser_resolve(struct parser *parser, const struct ptx_scope *scope,
                                  const char *name)
{
    for (; scope; scope = scope->outer) {
        const struct binding_of_name *binding = parser_find(parser, scope, name);
        struct ptx_symbol *symbol =
            binding && !binding->family_size ? binding->symbol : family_member(parser, scope, name);
        if (symbol)
            return symbol;
    }
    struct binding_of_name *binding = parser_find(parser, NULL, name);
    if (binding && !binding->symbol)
        binding->symbol = parse_module_symbol(parser, binding->declaration);
    return binding ? binding->symbol : special_register(parser, name);
}

/* Notes where a function or a variable is declared, and skips it. A definition wins. */
static void note_declaration(struct parser *parser, struct lexer *lexer)
{
    const char *start = lexer->start;
    while (lexer->kind != TOKEN_WORD && lexer->kind != TOKEN_END)
        lexer_is(lexer, "(") ? lexer_skip_group(lexer) : lexer_next(lexer);
    const char *name = lexer_take(lexer, TOKEN_WORD);
    bool has_initializer = false;
    while (lexer->kind != TOKEN_END && !lexer_is(lexer, ";") &&
           (has_initializer || !lexer_is(lexer, "{"))) {
        has_initializer |= lexer_is(lexer, "=");
        lexer_next(lexer);
    }
    bool has_body = lexer_is(lexer, "{");
    has_body ? lexer_skip_group(lexer) : lexer_expect(lexer, ";");
    if (has_body || has_initializer || !parser_find(parser, NULL, name))
        parser_bind(parser, NULL, name)->declaration = start;
}

static void parse_header(struct lexer *lexer)
{
    struct ptx *ptx = lexer->ptx;
    lexer_expect(lexer, ".version");
    ptx->version = lexer_take(lexer, TOKEN_NUMBER);
    lexer_expect(lexer, ".target");
    ptx->target = lexer_take(lexer, TOKEN_WORD);
    const char *number = ptx->target + strcspn(ptx->target, "0123456789");
    ptx->sm = (int)least(take_decimal(&number), INT32_MAX);
    while (lexer_accept(lexer, ","))
        lexer_expect(lexer, "debug");
    lexer_expect(lexer, ".address_size");
    lexer_expect(lexer, "64");
}

static void scan_module(struct parser *parser, struct lexer *lexer)
{
    while (lexer->kind != TOKEN_END) {
        if (lexer_is(lexer, ".file")) {
            lexer_skip_line(lexer);
        } else if (lexer_accept(lexer, ".section")) {
            while (lexer->kind == TOKEN_DIRECTIVE)
                lexer_next(lexer);
            lexer_skip_group(lexer);
        } else if (lexer_is_any(lexer, LINKAGES ",.entry,.func") || is_at_declaration(lexer)) {
            note_declaration(parser, lexer);
        } else {
            lexer_unexpected(lexer);
        }
    }
}

/* The kernel's definition, and not a declaration of one in another file. */
static bool defines_kernel(struct ptx *ptx, const struct binding_of_name *binding)
{
    if (!binding)
        return false;
    struct lexer lexer = lexer_at(ptx, binding->declaration);
    ptx->is_weak = lexer_accept(&lexer, ".weak");
    lexer_accept(&lexer, ".visible");
    return lexer_is(&lexer, ".entry");
}

/* A function has its callees' features too. They may call each other. */
static void spread_features(struct ptx *ptx)
{
    for (bool changed = !*ptx->error; changed;) {
        changed = false;
        FOR_EACH_LINKED (function, ptx->kernel)
            FOR_EACH_LINKED (statement, function->body) {
                const struct ptx_function *callee = ptx_callee(statement);
                changed |= callee && callee->features & ~function->features;
                function->features |= callee ? callee->features : 0;
            }
    }
}

void ptx_parse(struct ptx *ptx, const char *text, const char *kernel)
{
    struct parser *parser = ptx_allocate(ptx, sizeof *parser);
    struct lexer lexer = lexer_at(ptx, text);
    const char llvm[] = "LLVM NVPTX";
    parser->ptx = ptx;
    ptx->from_llvm = memmem(text, (size_t)(lexer.start - text), llvm, strlen(llvm));
    parse_header(&lexer);
    scan_module(parser, &lexer);
    if (*ptx->error || !defines_kernel(ptx, parser_find(parser, NULL, kernel)))
        return;
    parser_resolve(parser, NULL, kernel);
    for (struct unparsed_body *body; !*ptx->error && (body = parser->unparsed);) {
        parser->unparsed = body->next;
        parse_body(parser, body);
    }
    if (ptx->kernel && !ptx->kernel->body)
        ptx_fail(ptx, "its PTX has no instructions for it");
    spread_features(ptx);
}
