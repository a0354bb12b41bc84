#include "devcode/saved_state.h"

#include "devcode/kernel_copy.h"
#include "devcode/ptx_print.h"
#include "util/names.h"
#include "util/numbers.h"

struct live_symbol {
    const struct ptx_symbol *symbol;
    struct live_symbol *next;
};

enum purity { NOT_ASKED, PURE, IMPURE };
enum { WORD_STRIDE = 128, DEEPEST_RECOMPUTATION = 24, MOST_THREAD_WORDS = 1 << 17 };

/* Floating-point arithmetic is left out, since ptxas may fuse it differently in each place. */
static bool is_pure_instruction(const struct ptx_statement *statement)
{
    if (statement->guard || ptx_has(statement, "cc"))
        return false;
    if (ptx_is(statement, "ld"))
        return ptx_has(statement, "param");
    return ptx_is(statement, "mov,cvta,selp") ||
           (ptx_is(statement,
                   "add,sub,mul,mad,div,rem,neg,min,max,shl,shr,and,or,xor,not,bfi,bfe,cvt,setp") &&
            !ptx_has(statement, "f16,f16x2,bf16,bf16x2,f32,f32x2,f64"));
}

/* Whether it depends only on parameters and indices. Computing it again is far cheaper than saving
 * it, and most live registers are such. */
static bool is_pure(struct saved_state *state, const struct ptx_symbol *symbol, unsigned depth)
{
    if (symbol->space == PTX_SPECIAL)
        return symbol->features & (PTX_USES_INDICES | PTX_USES_ENVREG) ||
               equal(symbol->name, "%laneid");
    if (symbol->space != PTX_REGISTER)
        return symbol->space != PTX_PARAM || symbol->is_formal;
    if (state->purity[symbol->id] != NOT_ASKED)
        return state->purity[symbol->id] == PURE;
    const struct ptx_places *writer = state->flow->writers[symbol->id];
    state->purity[symbol->id] = IMPURE;
    if (!writer || writer->next || depth == DEEPEST_RECOMPUTATION ||
        !is_pure_instruction(state->flow->statements[writer->at]))
        return false;
    struct ptx_accesses accesses;
    ptx_accesses_of(state->flow->statements[writer->at], &accesses);
    /* Its other results may have a later value, which must not be overwritten. */
    for (unsigned i = 0; i < accesses.written_count; i++)
        if (state->flow->writers[accesses.written[i]->id]->next)
            return false;
    for (unsigned i = 0; i < accesses.read_count; i++)
        if (!is_pure(state, accesses.read[i], depth + 1))
            return false;
    state->purity[symbol->id] = PURE;
    return true;
}

static uint32_t words_of(const struct saved_state *state, const struct ptx_symbol *symbol)
{
    if (symbol->space == PTX_REGISTER && state->purity[symbol->id] == PURE)
        return 0;
    return symbol->space == PTX_REGISTER && !symbol->bytes ? 1 : ptx_words(symbol);
}

static bool is_in_scope(const struct ptx_symbol *variable, const struct ptx_scope *scope)
{
    while (scope && scope != variable->inlined_in)
        scope = scope->outer;
    return scope == variable->inlined_in;
}

static void note_where_live(struct saved_state *state, const struct ptx_symbol *symbol)
{
    struct ptx_flow *flow = state->flow;
    if (symbol->space == PTX_REGISTER)
        ptx_flow_find_live_range(flow, symbol);
    for (unsigned i = 0; i < state->barriers->count && !*flow->ptx->error; i++) {
        unsigned at = state->barriers->pauses[i];
        if (symbol->space == PTX_REGISTER ? !ptx_flow_reached(flow, at)
                                          : !is_in_scope(symbol, flow->statements[at]->inlined_in))
            continue;
        if (symbol->space == PTX_REGISTER && !is_pure(state, symbol, 0) && symbol->bytes > 8)
            ptx_fail(flow->ptx, "it keeps a 128-bit register across a grid barrier");
        struct live_symbol *live = ptx_allocate(flow->ptx, sizeof *live);
        *live = (struct live_symbol){symbol, state->live[i]};
        state->live[i] = live;
    }
}

static void measure(struct saved_state *state)
{
    struct ptx *ptx = state->flow->ptx;
    int64_t thread_words = 0, shared_words = 0;
    for (unsigned i = 0; i < state->barriers->count; i++) {
        int64_t words = 1;
        FOR_EACH_LINKED (live, state->live[i])
            words += words_of(state, live->symbol);
        thread_words = most(thread_words, words);
    }
    FOR_EACH_LINKED (variable, ptx->variables) {
        shared_words += variable->space == PTX_SHARED ? ptx_words(variable) : 0;
        state->size.has_dynamic_shared |= variable->space == PTX_SHARED && !variable->bytes;
    }
    if (most(thread_words, shared_words) > MOST_THREAD_WORDS)
        ptx_fail(ptx, "it has more than 512 KiB of local or shared memory");
    state->size.thread_words = (uint32_t)thread_words;
    state->size.static_shared_words = (uint32_t)shared_words;
}

void saved_state_plan(struct saved_state *state, struct ptx_flow *flow,
                      const struct grid_barriers *barriers)
{
    struct ptx *ptx = flow->ptx;
    *state = (struct saved_state){
        .flow = flow,
        .barriers = barriers,
        .live = ptx_allocate(ptx, barriers->count * sizeof(void *)),
        .purity = ptx_allocate(ptx, ptx->symbol_count + 1),
        .recomputed_for = ptx_allocate(ptx, (ptx->symbol_count + 1) * sizeof(unsigned))};
    for (unsigned id = 1; id <= ptx->symbol_count && !*ptx->error; id++) {
        const struct ptx_symbol *symbol = flow->symbols[id];
        if (symbol &&
            (symbol->space == PTX_LOCAL || (symbol->space == PTX_REGISTER && flow->writers[id])))
            note_where_live(state, symbol);
    }
    measure(state);
}

static void print_register(const struct ptx_symbol *reg, uint32_t offset, bool saving,
                           struct text *out)
{
    const char *name = reg->spelling;
    if (!reg->bytes)
        text_format(out,
                    saving ? "selp.b32 $a, 1, 0, %2$s;\nst.global.b32 [$state+%1$u], $a;\n"
                           : "ld.global.b32 $a, [$state+%1$u];\nsetp.ne.b32 %2$s, $a, 0;\n",
                    offset, name);
    else if (reg->bytes == 8)
        text_format(out,
                    saving ? "mov.b64 {$a, $b}, %2$s;\nst.global.b32 [$state+%1$u], "
                             "$a;\nst.global.b32 [$state+%3$u], $b;\n"
                           : "ld.global.b32 $a, [$state+%1$u];\nld.global.b32 $b, "
                             "[$state+%3$u];\nmov.b64 %2$s, {$a, $b};\n",
                    offset, name, offset + WORD_STRIDE);
    else
        text_format(out,
                    saving ? "st.global.b%3$u [$state+%1$u], %2$s;\n"
                           : "ld.global.b%3$u %2$s, [$state+%1$u];\n",
                    offset, name, reg->bytes * 8);
}

/* Copies the words from $a up to $words, in steps of $step, between a variable and $saved. */
static void print_copy_loop(struct saved_state *state, const struct ptx_symbol *variable,
                            bool saving, struct text *out)
{
    bool is_local = variable->space == PTX_LOCAL;
    unsigned loop = state->loops_printed++;
    text_format(
        out,
        "$copy_%1$u:\nsetp.ge.u32 $p, $a, $words;\n@$p bra $copied_%1$u;\n"
        "mov.u64 $x, %2$s;\nmad.wide.u32 $x, $a, 4, $x;\nmad.wide.u32 $y, $a, %3$d, $saved;\n",
        loop, variable->spelling, is_local ? WORD_STRIDE : 4);
    text_format(out,
                saving ? "ld.%s.b32 $b, [$x];\nst.global.b32 [$y], $b;\n"
                       : "ld.global.b32 $b, [$y];\nst.%s.b32 [$x], $b;\n",
                is_local ? "local" : "shared");
    text_format(out, "add.u32 $a, $a, $step;\nbra $copy_%1$u;\n$copied_%1$u:\n", loop);
}

static void print_recomputation(struct saved_state *state, const struct ptx_symbol *symbol,
                                unsigned resume, struct text *out)
{
    if (symbol->space != PTX_REGISTER || state->recomputed_for[symbol->id] == resume)
        return;
    state->recomputed_for[symbol->id] = resume;
    const struct ptx_statement *statement =
        state->flow->statements[state->flow->writers[symbol->id]->at];
    FOR_EACH_LINKED (operand, statement->operands ? statement->operands->next : NULL) {
        if (operand->symbol)
            print_recomputation(state, operand->symbol, resume, out);
        FOR_EACH_LINKED (member, operand->members)
            if (member->symbol)
                print_recomputation(state, member->symbol, resume, out);
    }
    ptx_print_statement(statement, out);
}

static void print_thread_state(struct saved_state *state, unsigned pause, bool saving,
                               struct text *out)
{
    uint32_t offset = WORD_STRIDE;
    FOR_EACH_LINKED (live, state->live[pause]) {
        uint32_t words = words_of(state, live->symbol);
        if (live->symbol->space == PTX_LOCAL) {
            text_format(out,
                        "add.u64 $saved, $state, %u;\nmov.u32 $a, 0;\nmov.u32 $step, 1;\nmov.u32 "
                        "$words, %u;\n",
                        offset, words);
            print_copy_loop(state, live->symbol, saving, out);
        } else if (words) {
            print_register(live->symbol, offset, saving, out);
        } else if (!saving) {
            print_recomputation(state, live->symbol, pause + 1, out);
        }
        offset += words * WORD_STRIDE;
    }
}

static bool has_shared(const struct saved_state *state)
{
    return state->size.static_shared_words || state->size.has_dynamic_shared;
}

/* Each thread copies every $step'th word from $rank on. */
static void print_shared_state(struct saved_state *state, bool saving, struct text *out)
{
    bool dynamic_is_due = true;
    text_format(out,
                "ld.param.u64 $saved, [$cuwhy+%zu];\nld.param.u32 $a, [$cuwhy+%zu];\nmad.wide.u32 "
                "$saved, $block, $a, $saved;\n",
                offsetof(struct copy_arguments, shared_state),
                offsetof(struct copy_arguments, shared_bytes));
    FOR_EACH_LINKED (variable, state->flow->ptx->variables) {
        /* Every array of dynamic shared memory starts at the same address. */
        if (variable->space != PTX_SHARED || !(variable->bytes || dynamic_is_due))
            continue;
        if (variable->bytes)
            text_format(out, "mov.u32 $words, %u;\n", ptx_words(variable));
        else
            text_add(out, "mov.u32 $words, %dynamic_smem_size;\nadd.u32 $words, $words, "
                          "3;\nshr.u32 $words, $words, 2;\n");
        dynamic_is_due &= variable->bytes != 0;
        text_add(out, "mov.u32 $a, $rank;\n");
        print_copy_loop(state, variable, saving, out);
        text_add(out, "mad.wide.u32 $saved, $words, 4, $saved;\n");
    }
}

/* Computed where it is needed, so that it takes no registers from the kernel's own code. */
static void print_state_address(const struct saved_state *state, struct text *out)
{
    text_add(
        out,
        "mov.u32 $a, %tid.z;\nmov.u32 $b, %ntid.y;\nmov.u32 $c, %tid.y;\nmad.lo.u32 $rank, $a, $b, "
        "$c;\n"
        "mov.u32 $a, %ntid.x;\nmov.u32 $c, %tid.x;\nmad.lo.u32 $rank, $rank, $a, $c;\n"
        "mov.u32 $c, %ntid.z;\nmul.lo.u32 $threads, $a, $b;\nmul.lo.u32 $threads, $threads, $c;\n"
        "mov.u32 $a, %ctaid.z;\nmov.u32 $b, %nctaid.y;\nmov.u32 $c, %ctaid.y;\nmad.lo.u32 $block, "
        "$a, $b, $c;\n"
        "mov.u32 $b, %nctaid.x;\nmov.u32 $c, %ctaid.x;\nmad.lo.u32 $block, $block, $b, $c;\n"
        "mad.lo.u32 $a, $block, $threads, $rank;\nshr.u32 $b, $a, 5;\nand.b32 $a, $a, 31;\n");
    text_format(out,
                "ld.param.u64 $state, [$cuwhy+%zu];\nmad.wide.u32 $state, $b, %u, "
                "$state;\nmad.wide.u32 $state, $a, 4, $state;\n",
                offsetof(struct copy_arguments, thread_state),
                state->size.thread_words * WORD_STRIDE);
}

void saved_state_print_entry(struct saved_state *state, struct text *out)
{
    text_add(out, ".reg .b32 $rank, $threads, $block, $words, $step;\n.reg .b64 $state, $saved, "
                  "$y;\n.reg .pred $polled;\n"
                  "mov.pred $polled, 0;\n");
    text_format(out,
                "ld.param.u32 $a, [$cuwhy+%zu];\nsetp.eq.u32 $p, $a, %d;\n@$p bra.uni $start;\n",
                offsetof(struct copy_arguments, phase), FIRST_PHASE);
    print_state_address(state, out);
    if (has_shared(state)) {
        text_add(out, "mov.u32 $step, $threads;\n");
        print_shared_state(state, false, out);
        text_add(out, "barrier.sync 0;\n");
    }
    text_add(out, "ld.global.u32 $c, [$state];\n");
    for (unsigned i = 0; i < state->barriers->count; i++)
        text_format(out, "setp.eq.u32 $p, $c, %u;\n@$p bra $restore_%u;\n", i + 1,
                    state->barriers->pauses[i]);
    text_add(out, "ret;\n");
    for (unsigned i = 0; i < state->barriers->count; i++) {
        text_format(out, "$restore_%u:\n", state->barriers->pauses[i]);
        print_thread_state(state, i, false, out);
        text_format(out, "bra $after_%u;\n", state->barriers->pauses[i]);
    }
    text_add(out, "$start:\n");
}

/* Where threads have returned, the ranks have gaps, so each warp's remaining lanes copy it all. */
static void print_shared_saving(struct saved_state *state, struct text *out)
{
    text_add(out, "mov.pred $p, 1;\nbarrier.red.popc.u32 $step, 0, $p;\nsetp.eq.u32 $p, $step, "
                  "$threads;\n@$p bra $whole;\n"
                  "activemask.b32 $a;\npopc.b32 $step, $a;\nmov.u32 $b, %lanemask_lt;\nand.b32 $a, "
                  "$a, $b;\npopc.b32 $rank, $a;\n"
                  "$whole:\n");
    print_shared_state(state, true, out);
}

void saved_state_print_exits(struct saved_state *state, struct text *out)
{
    for (unsigned i = 0; i < state->barriers->count; i++) {
        text_format(out, "$save_%u:\n", state->barriers->pauses[i]);
        print_state_address(state, out);
        text_format(out, "st.global.u32 [$state], %u;\n", i + 1);
        print_thread_state(state, i, true, out);
        text_add(out, "bra $paused;\n");
    }
    text_add(out, "$paused:\n");
    if (has_shared(state))
        print_shared_saving(state, out);
    text_format(out,
                "ld.param.u32 $a, [$cuwhy+%zu];\nsetp.eq.and.u32 $p, $a, %d, "
                "$polled;\nld.param.u64 $x, [$cuwhy+%zu];\n@$p st.global.u32 [$x], 1;\nret;\n",
                offsetof(struct copy_arguments, phase), LAST_PHASE_OF_ROUND,
                offsetof(struct copy_arguments, unfinished));
    text_format(out, "$end:\nld.param.u32 $a, [$cuwhy+%zu];\nsetp.eq.u32 $p, $a, %d;\n@$p ret;\n",
                offsetof(struct copy_arguments, phase), FINAL_PHASE);
    print_state_address(state, out);
    text_add(out, "st.global.u32 [$state], 0;\nret;\n");
}
