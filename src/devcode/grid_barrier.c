#include "devcode/grid_barrier.h"

/* Losing track of the pointer is safe: the barrier's loop is then refused as any other wait is. So
 * is a false match, since the copy checks the address when it runs. */
struct value {
    bool from_envreg;
    const struct ptx_symbol *variable; /* in local memory, that it points into */
    int64_t offset;
};

/* What has been stored at one offset of a local variable. */
struct cell {
    int64_t offset;
    struct value value;
    struct cell *next;
};

struct follower {
    struct ptx_flow *flow;
    struct value *values; /* by a register's id */
    struct cell **cells;  /* by a variable's id */
    bool changed;
};

enum { MOST_PASSES = 16 };

static int64_t moved(int64_t offset, int64_t by)
{
    return (int64_t)((uint64_t)offset + (uint64_t)by);
}

static struct value value_of(const struct follower *follower, const struct ptx_operand *operand)
{
    const struct ptx_symbol *symbol = operand ? operand->symbol : NULL;
    if (!symbol)
        return (struct value){0};
    struct value value = follower->values[symbol->id];
    value.from_envreg |= (symbol->features & PTX_USES_ENVREG) != 0;
    value.variable = symbol->space == PTX_LOCAL ? symbol : value.variable;
    value.offset = moved(value.offset, operand->offset);
    return value;
}

static void merge(struct follower *follower, struct value *into, struct value value)
{
    follower->changed |=
        (value.from_envreg && !into->from_envreg) || (value.variable && !into->variable);
    into->from_envreg |= value.from_envreg;
    if (!into->variable && value.variable) {
        into->variable = value.variable;
        into->offset = value.offset;
    }
}

static struct cell *cell_at(struct follower *follower, struct value address, bool make)
{
    struct cell **link = &follower->cells[address.variable->id];
    while (*link && (*link)->offset != address.offset)
        link = &(*link)->next;
    if (!*link && make) {
        *link = ptx_allocate(follower->flow->ptx, sizeof **link);
        (*link)->offset = address.offset;
    }
    return *link;
}

static void follow_through_memory(struct follower *follower, const struct ptx_statement *statement)
{
    const struct ptx_operand *place = ptx_address(statement);
    struct value address = value_of(follower, place);
    bool stores = ptx_is(statement, "st");
    const struct ptx_operand *data = !address.variable ? NULL
                                     : stores          ? place->next
                                                       : statement->operands;
    for (const struct ptx_operand *each = data && data->members ? data->members : data; each;
         each = data->members ? each->next : NULL) {
        struct value value = value_of(follower, each);
        struct cell *cell =
            cell_at(follower, address, stores && (value.from_envreg || value.variable));
        if (cell && stores)
            merge(follower, &cell->value, value);
        else if (cell && each->symbol)
            merge(follower, &follower->values[each->symbol->id], cell->value);
        address.offset = moved(address.offset, ptx_element_bytes(statement));
    }
}

static void follow_through_arithmetic(struct follower *follower,
                                      const struct ptx_statement *statement)
{
    const struct ptx_operand *destination = ptx_destination(statement);
    const struct ptx_operand *first = destination ? destination->next : NULL;
    struct value value = {0};
    struct ptx_accesses accesses;
    if (first && ptx_is(statement, "mov,cvta")) {
        value = value_of(follower, first);
    } else if (first && ptx_is(statement, "add,or") && first->next &&
               first->next->kind == PTX_NUMBER) {
        value = value_of(follower, first);
        value.offset = moved(value.offset, first->next->offset);
    }
    ptx_accesses_of(statement, &accesses);
    for (unsigned i = 0; i < accesses.read_count; i++)
        value.from_envreg |=
            value_of(follower, &(struct ptx_operand){.symbol = accesses.read[i]}).from_envreg;
    for (unsigned i = 0; i < accesses.written_count; i++)
        merge(follower, &follower->values[accesses.written[i]->id], value);
}

static void follow(struct follower *follower)
{
    const struct ptx_flow *flow = follower->flow;
    for (unsigned pass = 0; pass < MOST_PASSES && follower->changed; pass++) {
        follower->changed = false;
        for (unsigned at = 0; at < flow->count && !*flow->ptx->error; at++) {
            if (ptx_is(flow->statements[at], "ld,st"))
                follow_through_memory(follower, flow->statements[at]);
            else if (ptx_is(flow->statements[at], "mov,cvt,cvta,add,or,and,shl,bfi,prmt,selp"))
                follow_through_arithmetic(follower, flow->statements[at]);
        }
    }
}

static enum barrier_part part_of(const struct follower *follower,
                                 const struct ptx_statement *statement)
{
    const struct ptx_operand *address = ptx_address(statement),
                             *result = ptx_destination(statement);
    if (!value_of(follower, address).from_envreg)
        return NOT_OF_GRID_BARRIER;
    bool is_word =
        result && result->symbol && !statement->guard && ptx_element_bytes(statement) == 4;
    if (is_word && ptx_is(statement, "atom") && ptx_has(statement, "add"))
        return GRID_ARRIVE;
    if (is_word && ptx_is(statement, "ld") && ptx_has(statement, "volatile,acquire,relaxed"))
        return GRID_POLL;
    ptx_fail(follower->flow->ptx, "it uses the grid's workspace in a way that cuwhy does not know");
    return NOT_OF_GRID_BARRIER;
}

struct search {
    struct ptx_flow *flow;
    struct grid_barriers *barriers;
};

static bool until_block_barrier(unsigned at, void *context)
{
    struct search *search = context;
    struct grid_barriers *barriers = search->barriers;
    const struct ptx_statement *statement = search->flow->statements[at];
    if (!ptx_is_block_barrier(statement) && !ptx_is(statement, "ret,exit") &&
        barriers->parts[at] != GRID_ARRIVE)
        return true;
    if (!ptx_has(statement, "sync") || statement->guard || !statement->operands ||
        statement->operands->next)
        return ptx_fail(search->flow->ptx,
                        "its grid barrier does not end in a barrier of the whole block");
    if (barriers->count == MOST_PAUSES)
        return ptx_fail(search->flow->ptx, "it has more than %d grid barriers", MOST_PAUSES);
    if (barriers->parts[at] != GRID_PAUSE)
        barriers->pauses[barriers->count++] = at;
    barriers->parts[at] = GRID_PAUSE;
    return false;
}

static bool unless_poll(unsigned at, void *barriers)
{
    return ((const struct grid_barriers *)barriers)->parts[at] != GRID_POLL;
}

static bool always(unsigned at, void *unused)
{
    (void)at;
    (void)unused;
    return true;
}

/* The threads that do not poll must meet the one that does at the same instruction. */
static void check_pauses(struct ptx_flow *flow, struct grid_barriers *barriers)
{
    ptx_flow_search(flow, 0, unless_poll, barriers);
    for (unsigned i = 0; i < barriers->count; i++)
        if (!ptx_flow_reached(flow, barriers->pauses[i]))
            ptx_fail(flow->ptx, "its grid barrier does not end in a barrier of the whole block");
    for (unsigned i = 0; i < barriers->count && !barriers->in_loop; i++) {
        ptx_flow_search(flow, barriers->pauses[i], always, NULL);
        barriers->in_loop = ptx_flow_reached(flow, barriers->pauses[i]);
    }
}

void grid_barriers_find(struct ptx_flow *flow, struct grid_barriers *barriers)
{
    struct ptx *ptx = flow->ptx;
    struct follower follower = {flow,
                                ptx_allocate(ptx, (ptx->symbol_count + 1) * sizeof(struct value)),
                                ptx_allocate(ptx, (ptx->symbol_count + 1) * sizeof(void *)), true};
    barriers->parts = ptx_allocate(ptx, flow->count);
    follow(&follower);
    for (unsigned at = 0; at < flow->count && !*ptx->error; at++)
        barriers->parts[at] = (uint8_t)part_of(&follower, flow->statements[at]);
    for (unsigned at = 0; at < flow->count && !*ptx->error; at++)
        if (barriers->parts[at] == GRID_POLL)
            ptx_flow_search(flow, at, until_block_barrier, &(struct search){flow, barriers});
    if (!barriers->count)
        ptx_fail(ptx, "it has no grid barrier that cuwhy recognises, so its blocks may wait for "
                      "each other in some other way");
    if (!*ptx->error)
        check_pauses(flow, barriers);
}
