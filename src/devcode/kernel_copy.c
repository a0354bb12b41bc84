#include "devcode/kernel_copy.h"

#include "devcode/ptx_print.h"
#include "devcode/spin_wait.h"

#include <inttypes.h>
#include <string.h>

/* What the copy reads from %envreg1 and %envreg2. It is not NULL, and is never mapped. */
enum { WORKSPACE_HIGH = 0x7fff0000, WORKSPACE_LOW = 0x1000, COUNTER_OFFSET = 4 };

enum { FIRST_SM_WITH_FOLDED_LIMITS = 100 };

struct writer {
    struct ptx *ptx;
    unsigned changes;
    struct text *out;
    struct ptx_flow flow;
    struct grid_barriers barriers;
    struct saved_state state;
    unsigned globals;
};

static void check_features(struct ptx *ptx, unsigned changes)
{
    static const struct {
        unsigned changes, features;
        const char *reason;
    } obstacles[] = {
        {COPY_CUT_BLOCK, PTX_USES_SHARED | PTX_USES_RESERVED_SHARED,
         "its threads use shared memory, so its block cannot be cut"},
        {COPY_CUT_BLOCK, PTX_USES_BARRIER,
         "its threads meet at a barrier, so its block cannot be cut"},
        {COPY_CUT_BLOCK, PTX_USES_WARP_ID, "it reads %warpid, so its block cannot be cut"},
        {COPY_CUT_BLOCK, PTX_USES_SM_OR_GRID_ID,
         "it reads %smid or %gridid, so its block cannot be cut"},
        {COPY_PHASES, PTX_USES_ASYNC,
         "it uses cp.async or an mbarrier, whose state cannot be saved at a grid barrier"},
        {COPY_PHASES, PTX_USES_NAMED_BARRIER,
         "it uses bar.arrive, whose state cannot be saved at a grid barrier"},
        {COPY_PHASES, PTX_USES_SM_OR_GRID_ID | PTX_USES_WARP_ID,
         "it reads %smid, %gridid or %warpid, which would change at each grid barrier"},
        {COPY_PHASES, PTX_USES_PARAM_ADDRESS,
         "it takes the address of a __grid_constant__ parameter, which may move at a grid barrier"},
    };
    for (size_t i = 0; i < COUNT(obstacles); i++)
        if (changes & obstacles[i].changes && ptx->kernel->features & obstacles[i].features)
            ptx_fail(ptx, "%s", obstacles[i].reason);
}

/* A compiler that knows a limit folds it in, with no trace: blockIdx.y >> 16 becomes 0. */
static void check_assumed_limits(struct ptx *ptx, unsigned changes)
{
    bool exceeds_limits = changes & (COPY_FLAT_BLOCK | COPY_FOLDED_GRID);
    if (ptx->kernel->launch_bounds && changes & (COPY_FLAT_BLOCK | COPY_FEWER_REGISTERS))
        ptx_fail(
            ptx,
            "its code may rely on its launch bounds; raise its __launch_bounds__, or remove them");
    if (exceeds_limits && ptx->from_llvm)
        ptx_fail(ptx, "its PTX is from LLVM, as Triton's is, and may rely on the launch limits");
    if (exceeds_limits && ptx->sm >= FIRST_SM_WITH_FOLDED_LIMITS)
        ptx_fail(ptx,
                 "PTX for compute_%d may rely on the launch limits; build it with -gencode "
                 "arch=compute_90,code=compute_90",
                 ptx->sm);
}

/* Only the kernel itself can read its parameters, so whatever needs them is inlined. */
static unsigned features_to_inline(unsigned changes)
{
    return PTX_USES_GLOBALS |
           (changes & (COPY_FLAT_BLOCK | COPY_FOLDED_GRID) ? PTX_USES_INDICES : 0) |
           (changes & (COPY_CUT_BLOCK | COPY_PHASES) ? PTX_USES_ORDERING : 0) |
           (changes & COPY_PHASES ? PTX_USES_ENVREG | PTX_USES_BARRIER | PTX_USES_EXIT : 0);
}

static bool analyse(struct writer *writer)
{
    struct ptx *ptx = writer->ptx;
    bool in_phases = writer->changes & COPY_PHASES;
    check_features(ptx, writer->changes);
    check_assumed_limits(ptx, writer->changes);
    ptx_inline(ptx, features_to_inline(writer->changes), in_phases);
    if (!ptx_flow_build(ptx, &writer->flow))
        return false;
    if (in_phases)
        grid_barriers_find(&writer->flow, &writer->barriers);
    if (!*ptx->error && writer->changes & (COPY_CUT_BLOCK | COPY_PHASES) &&
        may_spin_wait(&writer->flow, &writer->barriers))
        ptx_fail(ptx, "it has a loop that may wait for another %s, and would then hang",
                 in_phases ? "block" : "thread");
    if (!*ptx->error && in_phases)
        saved_state_plan(&writer->state, &writer->flow, &writer->barriers);
    return !*ptx->error;
}

/* %tid.x becomes $tid_x, which print_indices computes. */
static void rename_special_register(struct writer *writer, struct ptx_symbol *symbol)
{
    size_t length = strlen(symbol->name);
    if (symbol->features & PTX_USES_INDICES &&
        writer->changes & (COPY_FLAT_BLOCK | COPY_FOLDED_GRID))
        symbol->spelling = ptx_format(writer->ptx, "$%.*s_%c", (int)length - 3, symbol->name + 1,
                                      symbol->name[length - 1]);
    if (symbol->features & PTX_USES_ENVREG && writer->changes & COPY_PHASES)
        symbol->spelling = ptx_format(
            writer->ptx, "%d", symbol->name[length - 1] == '1' ? WORKSPACE_HIGH : WORKSPACE_LOW);
}

static void print_signature(struct writer *writer, unsigned max_threads)
{
    const struct ptx_function *kernel = writer->ptx->kernel;
    text_format(writer->out, ".visible .entry %s(", kernel->symbol->name);
    FOR_EACH_LINKED (parameter, kernel->parameters) {
        ptx_print_declaration(parameter, writer->out);
        text_add(writer->out, ", ");
    }
    text_format(writer->out, ".param .align 8 .b8 $cuwhy[%zu])\n",
                offsetof(struct copy_arguments, globals) + writer->globals * sizeof(uintptr_t));
    if (kernel->launch_bounds)
        text_add(writer->out, kernel->launch_bounds);
    else if (max_threads)
        text_format(writer->out, ".maxntid %u\n", max_threads);
}

/* Threads and blocks beyond those that the program asked for return at once. */
static void print_indices(struct writer *writer)
{
    struct text *out = writer->out;
    for (size_t axis = 0; axis < 3; axis++)
        text_format(out,
                    ".reg .b32 $tid_%1$c, $ntid_%1$c, $ctaid_%1$c, $nctaid_%1$c;\n"
                    "mov.u32 $tid_%1$c, %%tid.%1$c;\nmov.u32 $ctaid_%1$c, %%ctaid.%1$c;\n"
                    "ld.param.u32 $ntid_%1$c, [$cuwhy+%2$zu];\nld.param.u32 $nctaid_%1$c, "
                    "[$cuwhy+%3$zu];\n",
                    (int)('x' + axis), offsetof(struct copy_arguments, block) + 4 * axis,
                    offsetof(struct copy_arguments, grid) + 4 * axis);
    if (writer->changes & COPY_FOLDED_GRID)
        text_add(out, "mov.u32 $a, %nctaid.y;\nmad.lo.u32 $a, $ctaid_z, $a, $ctaid_y;\n"
                      "div.u32 $ctaid_z, $a, $nctaid_y;\nrem.u32 $ctaid_y, $a, $nctaid_y;\n"
                      "setp.ge.u32 $p, $ctaid_z, $nctaid_z;\n@$p ret;\n");
    if (writer->changes & COPY_FLAT_BLOCK)
        text_format(out,
                    "ld.param.u32 $a, [$cuwhy+%zu];\nrem.u32 $b, $ctaid_x, $a;\ndiv.u32 $ctaid_x, "
                    "$ctaid_x, $a;\n"
                    "mov.u32 $a, %%ntid.x;\nmad.lo.u32 $a, $b, $a, $tid_x;\n"
                    "rem.u32 $tid_x, $a, $ntid_x;\ndiv.u32 $a, $a, $ntid_x;\n"
                    "rem.u32 $tid_y, $a, $ntid_y;\ndiv.u32 $tid_z, $a, $ntid_y;\n"
                    "setp.ge.u32 $p, $tid_z, $ntid_z;\n@$p ret;\n",
                    offsetof(struct copy_arguments, pieces));
}

/* Each .global variable becomes a register that holds the original's address. */
static void print_globals(struct writer *writer)
{
    size_t offset = offsetof(struct copy_arguments, globals);
    FOR_EACH_LINKED (variable, writer->ptx->variables) {
        if (!(variable->features & PTX_USES_GLOBALS))
            continue;
        text_format(writer->out, ".reg .b64 %1$s;\nld.param.u64 %1$s, [$cuwhy+%2$zu];\n",
                    variable->spelling, offset);
        offset += sizeof(uintptr_t);
    }
}

/* The addition yields 0 and the load a flipped top bit, so the thread goes on to the block barrier.
 */
static void print_counter_access(struct writer *writer, const struct ptx_statement *statement,
                                 bool polls)
{
    const struct ptx_operand *address = ptx_address(statement);
    uint64_t counter = ((uint64_t)WORKSPACE_HIGH << 32) + WORKSPACE_LOW + COUNTER_OFFSET;
    text_format(writer->out, "setp.ne.u64 $p, %s, 0x%" PRIx64 ";\n@$p trap;\nmov.b32 %s, %s;\n",
                address->symbol->spelling, counter - (uint64_t)address->offset,
                statement->operands->symbol->spelling,
                polls ? "0x80000000;\nmov.pred $polled, 1" : "0");
}

static void print_statement_of_phases(struct writer *writer, unsigned at)
{
    const struct ptx_statement *statement = writer->flow.statements[at];
    enum barrier_part part = writer->barriers.parts[at];
    if (part == GRID_PAUSE) {
        text_format(writer->out, "%s.red.or%s.pred $p, ",
                    ptx_is(statement, "bar") ? "bar" : "barrier",
                    ptx_has(statement, "aligned") ? ".aligned" : "");
        ptx_print_operand(statement->operands, writer->out);
        text_format(writer->out, ", $polled;\n@$p bra $save_%1$u;\n$after_%1$u:\n", at);
    } else if (part != NOT_OF_GRID_BARRIER) {
        print_counter_access(writer, statement, part == GRID_POLL);
    } else if (ptx_is(statement, "ret,exit")) {
        ptx_print_guard(statement, writer->out);
        text_add(writer->out, "bra $end;\n");
    } else {
        ptx_print_statement(statement, writer->out);
    }
}

static void print_body(struct writer *writer)
{
    bool in_phases = writer->changes & COPY_PHASES;
    text_add(writer->out, "{\n.reg .b32 $a, $b, $c;\n.reg .b64 $x;\n.reg .pred $p;\n");
    ptx_print_locals(writer->ptx, writer->ptx->kernel, writer->out);
    if (writer->changes & (COPY_FLAT_BLOCK | COPY_FOLDED_GRID))
        print_indices(writer);
    print_globals(writer);
    if (in_phases)
        saved_state_print_entry(&writer->state, writer->out);
    for (unsigned at = 0; at < writer->flow.count; at++)
        in_phases ? print_statement_of_phases(writer, at)
                  : ptx_print_statement(writer->flow.statements[at], writer->out);
    if (in_phases)
        saved_state_print_exits(&writer->state, writer->out);
    text_add(writer->out, "}\n");
}

static const char next_round_kernel[] =
    ".extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);\n"
    ".visible .entry " NEXT_ROUND_KERNEL "(.param .b64 $node, .param .b64 $unfinished)\n"
    "{\n.reg .b64 $x;\n.reg .b32 $a;\n.param .b64 $handle;\n.param .b32 $value;\n"
    "ld.param.b64 $x, [$unfinished];\nld.global.b32 $a, [$x];\nst.global.b32 [$x], 0;\n"
    "ld.param.b64 $x, [$node];\nst.param.b64 [$handle], $x;\nst.param.b32 [$value], $a;\n"
    "call.uni cudaGraphSetConditional, ($handle, $value);\nret;\n}\n";

void kernel_copy_write(struct ptx *ptx, struct copy_variant variant, struct copy_needs *needs,
                       struct text *out)
{
    struct writer *writer = ptx_allocate(ptx, sizeof *writer);
    *writer = (struct writer){.ptx = ptx, .changes = variant.changes, .out = out};
    if (*ptx->error || !analyse(writer))
        return;
    for (unsigned id = 1; id <= ptx->symbol_count; id++)
        if (writer->flow.symbols[id] && writer->flow.symbols[id]->space == PTX_SPECIAL)
            rename_special_register(writer, writer->flow.symbols[id]);
    FOR_EACH_LINKED (variable, ptx->variables) {
        writer->globals += (variable->features & PTX_USES_GLOBALS) != 0;
        if (variable->space == PTX_CONST)
            variable->spelling = ptx_format(ptx, "cuwhy_constant_%u", variable->id);
    }
    if (writer->globals > MOST_GLOBALS)
        ptx_fail(ptx, "it uses more than %d device variables", MOST_GLOBALS);
    ptx_print_module(ptx, out);
    print_signature(writer, variant.max_threads);
    print_body(writer);
    if (writer->barriers.in_loop)
        text_add(out, next_round_kernel);
    if (out->cut)
        ptx_fail(ptx, "there is no memory for a copy of its PTX");
    *needs =
        (struct copy_needs){writer->state.size, writer->barriers.count, writer->barriers.in_loop};
}
