/* The kernel's control flow and data flow, statement by statement. */
#pragma once

#include "devcode/ptx.h"

/* A list of statements, by their numbers. */
struct ptx_places {
    unsigned at;
    struct ptx_places *next;
};

struct ptx_flow {
    struct ptx *ptx;
    unsigned count;
    struct ptx_statement **statements;
    /* By a symbol's id. A label is written where it stands, and read by its branches. */
    struct ptx_places **writers, **readers;
    struct ptx_symbol **symbols;

    /* For one search at a time. */
    unsigned *visited, search, *stack;
};

/* False after an error. */
bool ptx_flow_build(struct ptx *ptx, struct ptx_flow *flow);

/* Visits what can run after statement `from`, but does not go on past one for which `visit` returns
 * false. ptx_flow_reached then tells which were visited. */
void ptx_flow_search(struct ptx_flow *flow, unsigned from,
                     bool (*visit)(unsigned at, void *context), void *context);

/* The same, for what can run before it. */
void ptx_flow_search_back(struct ptx_flow *flow, unsigned from,
                          bool (*visit)(unsigned at, void *context), void *context);

/* Marks, for ptx_flow_reached, the statements after which the register's value may still be read.
 */
void ptx_flow_find_live_range(struct ptx_flow *flow, const struct ptx_symbol *reg);

static inline bool ptx_flow_reached(const struct ptx_flow *flow, unsigned at)
{
    return flow->visited[at] == flow->search;
}
