#include "devcode/ptx_flow.h"

static void note(struct ptx_flow *flow, struct ptx_places **lists,
                 struct ptx_symbol *const *symbols, unsigned count, unsigned at)
{
    for (unsigned i = 0; i < count; i++) {
        struct ptx_places *place = ptx_allocate(flow->ptx, sizeof *place);
        *place = (struct ptx_places){at, lists[symbols[i]->id]};
        lists[symbols[i]->id] = place;
        flow->symbols[symbols[i]->id] = symbols[i];
    }
}

bool ptx_flow_build(struct ptx *ptx, struct ptx_flow *flow)
{
    if (*ptx->error)
        return false;
    *flow = (struct ptx_flow){.ptx = ptx};
    FOR_EACH_LINKED (statement, ptx->kernel->body)
        flow->count++;
    size_t by_symbol = (ptx->symbol_count + 1) * sizeof(void *);
    flow->statements = ptx_allocate(ptx, flow->count * sizeof(void *));
    flow->visited = ptx_allocate(ptx, flow->count * sizeof *flow->visited);
    flow->stack = ptx_allocate(ptx, (flow->count + 1) * sizeof *flow->stack);
    flow->writers = ptx_allocate(ptx, by_symbol);
    flow->readers = ptx_allocate(ptx, by_symbol);
    flow->symbols = ptx_allocate(ptx, by_symbol);

    struct ptx_statement *statement = ptx->kernel->body;
    struct ptx_accesses accesses;
    for (unsigned at = 0; statement && !*ptx->error; at++, statement = statement->next) {
        flow->statements[at] = statement;
        ptx_accesses_of(statement, &accesses);
        note(flow, flow->writers, accesses.written, accesses.written_count, at);
        note(flow, flow->writers, &statement->label, statement->label != NULL, at);
        note(flow, flow->readers, accesses.read, accesses.read_count, at);
    }
    return !*ptx->error;
}

static bool falls_through(const struct ptx_statement *statement)
{
    return statement->guard || !ptx_is(statement, "bra,ret,exit,trap");
}

static void push(struct ptx_flow *flow, unsigned *depth, unsigned at)
{
    if (at < flow->count && !ptx_flow_reached(flow, at)) {
        flow->visited[at] = flow->search;
        flow->stack[(*depth)++] = at;
    }
}

static void push_successors(struct ptx_flow *flow, unsigned *depth, unsigned at)
{
    const struct ptx_statement *statement = flow->statements[at];
    if (falls_through(statement))
        push(flow, depth, at + 1);
    if (ptx_is(statement, "bra"))
        push(flow, depth, flow->writers[statement->operands->symbol->id]->at);
}

static void push_predecessors(struct ptx_flow *flow, unsigned *depth, unsigned at)
{
    const struct ptx_symbol *label = flow->statements[at]->label;
    if (at && falls_through(flow->statements[at - 1]))
        push(flow, depth, at - 1);
    FOR_EACH_LINKED (branch, label ? flow->readers[label->id] : NULL)
        push(flow, depth, branch->at);
}

static void search(struct ptx_flow *flow, unsigned from,
                   void (*push_next)(struct ptx_flow *, unsigned *, unsigned),
                   bool (*visit)(unsigned at, void *context), void *context)
{
    unsigned depth = 0;
    flow->search++;
    push_next(flow, &depth, from);
    while (depth) {
        unsigned at = flow->stack[--depth];
        if (visit(at, context))
            push_next(flow, &depth, at);
    }
}

void ptx_flow_search(struct ptx_flow *flow, unsigned from,
                     bool (*visit)(unsigned at, void *context), void *context)
{
    search(flow, from, push_successors, visit, context);
}

void ptx_flow_search_back(struct ptx_flow *flow, unsigned from,
                          bool (*visit)(unsigned at, void *context), void *context)
{
    search(flow, from, push_predecessors, visit, context);
}

/* A write under a guard may not happen, and so does not end the range. */
static bool overwrites(const struct ptx_flow *flow, unsigned at, const struct ptx_symbol *reg)
{
    FOR_EACH_LINKED (writer, flow->writers[reg->id])
        if (writer->at == at)
            return !flow->statements[at]->guard;
    return false;
}

void ptx_flow_find_live_range(struct ptx_flow *flow, const struct ptx_symbol *reg)
{
    unsigned depth = 0;
    flow->search++;
    FOR_EACH_LINKED (reader, flow->readers[reg->id])
        push_predecessors(flow, &depth, reader->at);
    while (depth) {
        unsigned at = flow->stack[--depth];
        if (!overwrites(flow, at, reg))
            push_predecessors(flow, &depth, at);
    }
}
