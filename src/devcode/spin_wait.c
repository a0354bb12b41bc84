#include "devcode/spin_wait.h"

struct finder {
    struct ptx_flow *flow;
    const uint8_t *parts; /* NULL without grid barriers */
    bool counts_down;     /* the kernel subtracts atomically, as a semaphore does */
    unsigned loop;        /* the number of the one that is being examined */
    unsigned *follows,
        *loops;        /* by statement: it can follow that loop's start; it is in the loop */
    unsigned *depends; /* by symbol: on what another thread writes during that loop */
};

static enum barrier_part part_at(const struct finder *finder, unsigned at)
{
    return finder->parts ? finder->parts[at] : NOT_OF_GRID_BARRIER;
}

/* 0 unless it adds a constant atomically. */
static int64_t constant_added(const struct ptx_statement *statement)
{
    const struct ptx_operand *address = ptx_address(statement),
                             *amount = address ? address->next : NULL;
    bool adds = ptx_is(statement, "atom,red") && ptx_has(statement, "add") &&
                ptx_has(statement, "u32,s32,u64");
    return adds && amount && amount->kind == PTX_NUMBER ? (int32_t)amount->offset : 0;
}

/* Taking the next number from a counter, as a work queue does, needs no other thread. */
static bool sees_other_threads(const struct finder *finder, unsigned at)
{
    const struct ptx_statement *statement = finder->flow->statements[at];
    unsigned features = 0;
    ptx_instruction_features(statement, &features);
    /* A wait within the block is harmless, unless its state is in memory that is not saved. */
    const char *own =
        finder->flow->ptx->kernel->features & PTX_USES_RESERVED_SHARED ? "local" : "shared,local";
    return features & PTX_USES_ORDERING && !part_at(finder, at) && !ptx_has(statement, own) &&
           (finder->counts_down || constant_added(statement) <= 0);
}

static bool mark_following(unsigned at, void *context)
{
    struct finder *finder = context;
    if (part_at(finder, at) == GRID_PAUSE)
        return false;
    finder->follows[at] = finder->loop;
    return true;
}

static bool mark_loop(unsigned at, void *context)
{
    struct finder *finder = context;
    if (finder->follows[at] != finder->loop)
        return false;
    finder->loops[at] = finder->loop;
    return true;
}

static bool any_depends(const struct finder *finder, const struct ptx_operand *operand)
{
    bool found = operand && operand->symbol && finder->depends[operand->symbol->id] == finder->loop;
    FOR_EACH_LINKED (member, operand ? operand->members : NULL)
        found |= any_depends(finder, member);
    return found;
}

static bool mark_dependent(struct finder *finder, const struct ptx_symbol *symbol)
{
    bool is_new = finder->depends[symbol->id] != finder->loop;
    finder->depends[symbol->id] = finder->loop;
    return is_new;
}

enum effect { NO_EFFECT, SPREADS, MAY_END_LOOP };

/* A value that is stored may be loaded again. In global memory that is taken to need a barrier in
 * the loop, or else every loop that copies volatile data would count. */
static enum effect effect_of_store(struct finder *finder, const struct ptx_statement *statement,
                                   bool has_barrier)
{
    const struct ptx_operand *address = ptx_address(statement);
    if (!address || !(any_depends(finder, address->next) || any_depends(finder, statement->guard)))
        return NO_EFFECT;
    if (address->symbol &&
        (address->symbol->space == PTX_LOCAL || address->symbol->space == PTX_PARAM))
        return mark_dependent(finder, address->symbol) ? SPREADS : NO_EFFECT;
    return has_barrier || !ptx_has(statement, "global") ? MAY_END_LOOP : NO_EFFECT;
}

static enum effect effect_of(struct finder *finder, unsigned at, bool has_barrier)
{
    const struct ptx_statement *statement = finder->flow->statements[at];
    bool depends = sees_other_threads(finder, at), spreads = false;
    struct ptx_accesses accesses;
    /* After a fence, even a plain load sees another thread's store. */
    if (depends && !ptx_destination(statement))
        return MAY_END_LOOP;
    if (ptx_is(statement, "st,red"))
        return effect_of_store(finder, statement, has_barrier);
    ptx_accesses_of(statement, &accesses);
    for (unsigned i = 0; i < accesses.read_count; i++)
        depends |= finder->depends[accesses.read[i]->id] == finder->loop;
    if (depends && (ptx_is(statement, "bra,ret,exit") ||
                    (ptx_is(statement, "atom") && ptx_has(statement, "shared"))))
        return MAY_END_LOOP;
    for (unsigned i = 0; depends && i < accesses.written_count; i++)
        spreads |= mark_dependent(finder, accesses.written[i]);
    return spreads ? SPREADS : NO_EFFECT;
}

static bool loop_may_wait(struct finder *finder)
{
    const struct ptx_flow *flow = finder->flow;
    bool has_barrier = false;
    for (unsigned at = 0; at < flow->count; at++)
        has_barrier |=
            finder->loops[at] == finder->loop && ptx_is(flow->statements[at], "bar,barrier");
    for (bool changed = true; changed;) {
        changed = false;
        for (unsigned at = 0; at < flow->count; at++) {
            enum effect effect =
                finder->loops[at] == finder->loop ? effect_of(finder, at, has_barrier) : NO_EFFECT;
            if (effect == MAY_END_LOOP)
                return true;
            changed |= effect == SPREADS;
        }
    }
    return false;
}

bool may_spin_wait(struct ptx_flow *flow, const struct grid_barriers *barriers)
{
    struct ptx *ptx = flow->ptx;
    struct finder finder = {.flow = flow,
                            .parts = barriers->parts,
                            .follows = ptx_allocate(ptx, flow->count * sizeof(unsigned)),
                            .loops = ptx_allocate(ptx, flow->count * sizeof(unsigned)),
                            .depends =
                                ptx_allocate(ptx, (ptx->symbol_count + 1) * sizeof(unsigned))};
    for (unsigned at = 0; at < flow->count; at++)
        finder.counts_down |= constant_added(flow->statements[at]) < 0;
    for (unsigned at = 0; at < flow->count && !*ptx->error; at++) {
        if (finder.loops[at] || !sees_other_threads(&finder, at))
            continue;
        finder.loop++;
        ptx_flow_search(flow, at, mark_following, &finder);
        if (finder.follows[at] != finder.loop)
            continue;
        ptx_flow_search_back(flow, at, mark_loop, &finder);
        if (loop_may_wait(&finder))
            return true;
    }
    return false;
}
