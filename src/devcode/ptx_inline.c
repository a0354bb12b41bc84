/* Inlining. A call's .param variables become local memory, which the caller and the callee share.
 */
#include "devcode/ptx.h"
#include "util/names.h"

enum { DEEPEST_CALL = 64, MOST_STATEMENTS = 300000 };

/* What a callee's symbol stands for in the call that is being inlined. */
struct stand_in {
    const struct ptx_scope *call;
    struct ptx_symbol *symbol;
};

struct inliner {
    struct ptx *ptx;
    unsigned features;
    bool all;
    struct stand_in *stand_ins; /* by the id of a symbol from before the pass */
    const struct ptx_function *stack[DEEPEST_CALL];
    unsigned depth, statements;
    struct ptx_statement **end;
};

static struct ptx_symbol *copy_symbol(struct inliner *inliner, const struct ptx_scope *call,
                                      struct ptx_symbol *symbol)
{
    if (!call || !symbol || symbol->space == PTX_SPECIAL || symbol->space == PTX_FUNCTION ||
        symbol->space >= PTX_SHARED)
        return symbol;
    struct stand_in *stand_in = &inliner->stand_ins[symbol->id];
    if (stand_in->call != call) {
        *stand_in = (struct stand_in){call, ptx_new_symbol(inliner->ptx, symbol)};
        stand_in->symbol->inlined_in = call;
    }
    return stand_in->symbol;
}

static struct ptx_operand *copy_operands(struct inliner *inliner, const struct ptx_scope *call,
                                         const struct ptx_operand *operands)
{
    struct ptx_operand *first = NULL, **end = &first;
    for (const struct ptx_operand *operand = operands; operand && !*inliner->ptx->error;
         operand = operand->next) {
        struct ptx_operand *copy = *end = ptx_allocate(inliner->ptx, sizeof *copy);
        *copy = *operand;
        copy->symbol = copy_symbol(inliner, call, operand->symbol);
        copy->members = copy_operands(inliner, call, operand->members);
        copy->next = NULL;
        end = &copy->next;
    }
    return first;
}

static void append(struct inliner *inliner, struct ptx_statement statement)
{
    if (++inliner->statements > MOST_STATEMENTS)
        ptx_fail(inliner->ptx,
                 "it has more than %d instructions once its calls are inlined; build it without -G",
                 MOST_STATEMENTS);
    statement.next = NULL;
    *inliner->end =
        memcpy(ptx_allocate(inliner->ptx, sizeof statement), &statement, sizeof statement);
    inliner->end = &(*inliner->end)->next;
}

static void append_branch(struct inliner *inliner, struct ptx_operand *guard,
                          struct ptx_symbol *label, const struct ptx_scope *call)
{
    struct ptx_operand *target = ptx_allocate(inliner->ptx, sizeof *target);
    target->symbol = label;
    append(inliner, (struct ptx_statement){
                        .opcode = "bra", .guard = guard, .operands = target, .inlined_in = call});
}

static void bind_formals(struct inliner *inliner, const struct ptx_scope *call,
                         const struct ptx_symbol *formal, const struct ptx_operand *list)
{
    const struct ptx_operand *actual = list ? list->members : NULL;
    for (; formal && actual; formal = formal->next, actual = actual->next) {
        struct ptx_symbol *variable = actual->symbol;
        /* One that is passed on, or used for two calls, is in local memory already. */
        if (!variable || variable->space != PTX_PARAM || variable->is_formal ||
            formal->space != PTX_PARAM)
            break;
        variable->space = PTX_LOCAL;
        variable->inlined_in = call;
        inliner->stand_ins[formal->id] = (struct stand_in){call, variable};
    }
    if (formal || actual)
        ptx_fail(inliner->ptx,
                 "it passes arguments to a function in a way that cuwhy cannot inline");
}

static bool should_inline(struct inliner *inliner, const struct ptx_function *callee)
{
    if (!callee || !callee->body || !(inliner->all || callee->features & inliner->features))
        return false;
    bool is_recursive = inliner->depth == DEEPEST_CALL;
    for (unsigned i = 0; i < inliner->depth; i++)
        is_recursive |= inliner->stack[i] == callee;
    if (is_recursive && callee->features & inliner->features)
        ptx_fail(inliner->ptx, "%.60s would have to be inlined, and is recursive",
                 callee->symbol->name);
    return !is_recursive;
}

static void expand(struct inliner *inliner, const struct ptx_statement *body,
                   const struct ptx_scope *call, struct ptx_symbol *after);

static void expand_call(struct inliner *inliner, const struct ptx_statement *statement)
{
    const struct ptx_function *callee = ptx_callee(statement);
    const struct ptx_operand *results = ptx_destination(statement);
    struct ptx_scope *call = ptx_allocate(inliner->ptx, sizeof *call);
    struct ptx_symbol *after =
        ptx_new_symbol(inliner->ptx, &(struct ptx_symbol){.space = PTX_LABEL});
    call->outer = statement->inlined_in;
    bind_formals(inliner, call, callee->results, results);
    bind_formals(inliner, call, callee->parameters,
                 (results ? results->next : statement->operands)->next);
    if (statement->guard) {
        statement->guard->negated ^= true;
        append_branch(inliner, statement->guard, after, call->outer);
    }
    inliner->stack[inliner->depth++] = callee;
    expand(inliner, callee->body, call, after);
    inliner->depth--;
    append(inliner,
           (struct ptx_statement){.opcode = "", .label = after, .inlined_in = call->outer});
}

static void expand(struct inliner *inliner, const struct ptx_statement *body,
                   const struct ptx_scope *call, struct ptx_symbol *after)
{
    for (; body && !*inliner->ptx->error; body = body->next) {
        struct ptx_statement copy = *body;
        copy.inlined_in = call;
        copy.label = copy_symbol(inliner, call, body->label);
        copy.guard = copy_operands(inliner, call, body->guard);
        copy.operands = copy_operands(inliner, call, body->operands);
        if (call && ptx_is(body, "ret"))
            append_branch(inliner, copy.guard, after, call);
        else if (should_inline(inliner, ptx_callee(&copy)))
            expand_call(inliner, &copy);
        else
            append(inliner, copy);
    }
}

static void move_to_local_memory(struct ptx *ptx, struct ptx_statement *statement)
{
    const struct ptx_operand *address = ptx_address(statement);
    const char *space = strstr(statement->opcode, ".param");
    if (!address || !address->symbol || !space)
        return;
    if (address->symbol->space == PTX_LOCAL)
        statement->opcode = ptx_format(ptx, "%.*s.local%s", (int)(space - statement->opcode),
                                       statement->opcode, space + 1 + strcspn(space + 1, "."));
    else if (address->symbol->space == PTX_REGISTER && statement->inlined_in)
        ptx_fail(ptx, "it passes arguments to a function in a way that cuwhy cannot inline");
}

/* Unlinks the functions that nothing calls any more. */
static void drop_unreached(struct ptx *ptx)
{
    bool *reached = ptx_allocate(ptx, ptx->symbol_count + 1);
    reached[ptx->kernel->symbol->id] = true;
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_LINKED (function, ptx->kernel)
            FOR_EACH_LINKED (statement, reached[function->symbol->id] ? function->body : NULL) {
                const struct ptx_function *callee = ptx_callee(statement);
                if (callee && !reached[callee->symbol->id])
                    changed = reached[callee->symbol->id] = true;
            }
    }
    FOR_EACH_LINKED (function, ptx->kernel)
        while (function->next && !reached[function->next->symbol->id])
            function->next = function->next->next;
}

void ptx_inline(struct ptx *ptx, unsigned features, bool all)
{
    if (*ptx->error)
        return;
    const struct ptx_statement *body = ptx->kernel->body;
    struct inliner inliner = {
        .ptx = ptx, .features = features, .all = all, .end = &ptx->kernel->body};
    inliner.stand_ins = ptx_allocate(ptx, (ptx->symbol_count + 1) * sizeof *inliner.stand_ins);
    expand(&inliner, body, NULL, NULL);
    for (struct ptx_statement *statement = ptx->kernel->body; statement && !*ptx->error;
         statement = statement->next)
        move_to_local_memory(ptx, statement);
    if (!*ptx->error)
        drop_unreached(ptx);
}
