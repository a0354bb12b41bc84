/* The memory of the intermediate form, and what its instructions mean. */
#include "devcode/ptx.h"

#include "util/names.h"
#include "util/numbers.h"

#include <stdio.h>
#include <sys/mman.h>

/* Only the pages that are used take memory. Past the limit, the rest lets a pass reach its next
 * check of the error. */
enum { ARENA_LIMIT = 256 << 20, ARENA_BYTES = 3 * ARENA_LIMIT };

struct ptx *ptx_new(void)
{
    struct ptx *ptx = mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (ptx == MAP_FAILED)
        return NULL;
    ptx->used = sizeof *ptx;
    return ptx;
}

void ptx_free(struct ptx *ptx)
{
    if (ptx)
        munmap(ptx, ARENA_BYTES);
}

void *ptx_allocate(struct ptx *ptx, size_t bytes)
{
    void *start = (char *)ptx + ptx->used;
    ptx->used += (bytes + 7) & ~(size_t)7;
    if (ptx->used > ARENA_LIMIT)
        ptx_fail(ptx, "its PTX is too large to rewrite");
    return start;
}

const char *ptx_format(struct ptx *ptx, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = ptx_allocate(ptx, size);
    vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    return text;
}

struct ptx_symbol *ptx_new_symbol(struct ptx *ptx, const struct ptx_symbol *like)
{
    struct ptx_symbol *symbol = ptx_allocate(ptx, sizeof *symbol);
    *symbol = *like;
    symbol->id = ++ptx->symbol_count;
    symbol->next = NULL;
    symbol->spelling = ptx_format(ptx, like->space == PTX_REGISTER ? "%%v%u" : "$v%u", symbol->id);
    return symbol;
}

bool ptx_fail(struct ptx *ptx, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*ptx->error)
        vsnprintf(ptx->error, sizeof ptx->error, format, arguments);
    va_end(arguments);
    return false;
}

static bool part_is_listed(const char *part, const char *list)
{
    char word[32];
    size_t length = strcspn(part, ".:");
    copy_text(word, length < sizeof word ? length + 1 : sizeof word, part);
    return listed(list, word);
}

bool ptx_is(const struct ptx_statement *statement, const char *names)
{
    return part_is_listed(statement->opcode, names);
}

bool ptx_has(const struct ptx_statement *statement, const char *modifiers)
{
    for (const char *dot = statement->opcode; (dot = strchr(dot, '.'));)
        if (part_is_listed(++dot, modifiers))
            return true;
    return false;
}

unsigned ptx_type_bytes(const char *type)
{
    static const char *const by_size[] = {"b8,u8,s8", "b16,u16,s16,f16,bf16",
                                          "b32,u32,s32,f32,f16x2,bf16x2", "b64,u64,s64,f64",
                                          "b128"};
    for (unsigned i = 0; i < COUNT(by_size) && *type == '.'; i++)
        if (listed(by_size[i], type + 1))
            return 1u << i;
    return 0;
}

unsigned ptx_element_bytes(const struct ptx_statement *statement)
{
    const char *last = strrchr(statement->opcode, '.');
    return last ? ptx_type_bytes(last) : 0;
}

bool ptx_is_block_barrier(const struct ptx_statement *statement)
{
    return ptx_is(statement, "bar,barrier") && !ptx_has(statement, "warp");
}

bool ptx_instruction_features(const struct ptx_statement *statement, unsigned *features)
{
    static const char known[] = "abs,activemask,add,addc,and,atom,bar,barrier,bfe,bfi,bfind,bmsk,"
                                "bra,brev,brkpt,call,clz,cnot,copysign,cos,cp,"
                                "createpolicy,cvt,cvta,div,dp2a,dp4a,elect,ex2,exit,fence,fma,fns,"
                                "isspacep,ld,ldmatrix,ldu,lg2,lop3,mad,mad24,"
                                "madc,match,max,mbarrier,membar,min,mma,mov,movmatrix,mul,mul24,"
                                "nanosleep,neg,not,or,popc,prefetch,prefetchu,"
                                "prmt,rcp,red,redux,rem,ret,rsqrt,sad,selp,set,setp,shf,shfl,shl,"
                                "shr,sin,slct,sqrt,st,stmatrix,sub,subc,"
                                "szext,tanh,testp,trap,vabsdiff,vabsdiff2,vabsdiff4,vote,wmma,xor";
    if (ptx_is_block_barrier(statement))
        *features |= PTX_USES_BARRIER | (ptx_has(statement, "arrive") ? PTX_USES_NAMED_BARRIER : 0);
    if (ptx_is(statement, "atom,fence,membar,nanosleep") ||
        (ptx_is(statement, "ld") && ptx_has(statement, "volatile,relaxed,acquire,mmio,cv,cg")))
        *features |= PTX_USES_ORDERING;
    if (ptx_is(statement, "cp,mbarrier"))
        *features |= PTX_USES_ASYNC;
    if (ptx_has(statement, "shared") && !ptx_is(statement, "isspacep"))
        *features |= PTX_USES_SHARED;
    if (ptx_is(statement, "cvta") && ptx_has(statement, "param"))
        *features |= PTX_USES_PARAM_ADDRESS;
    if (ptx_is(statement, "exit"))
        *features |= PTX_USES_EXIT;
    return ptx_is(statement, known);
}

const struct ptx_operand *ptx_destination(const struct ptx_statement *statement)
{
    const struct ptx_operand *first = statement->operands;
    if (!first || first->kind == PTX_ADDRESS || ptx_is(statement, "bra,nanosleep,cp"))
        return NULL;
    if (ptx_is(statement, "call"))
        return first->kind == PTX_LIST ? first : NULL;
    return ptx_is(statement, "bar,barrier") && !ptx_has(statement, "red") ? NULL : first;
}

const struct ptx_operand *ptx_address(const struct ptx_statement *statement)
{
    const struct ptx_operand *operand = statement->operands;
    while (operand && operand->kind != PTX_ADDRESS)
        operand = operand->next;
    return operand;
}

struct ptx_function *ptx_callee(const struct ptx_statement *statement)
{
    const struct ptx_operand *operand = ptx_is(statement, "call") ? statement->operands : NULL;
    if (operand && operand->kind == PTX_LIST)
        operand = operand->next;
    return operand && operand->symbol ? operand->symbol->function : NULL;
}

/* The parser has refused a statement with more. */
static void collect(const struct ptx_operand *operand, struct ptx_symbol **symbols, unsigned *count)
{
    if (operand->symbol && *count < PTX_MOST_SYMBOLS)
        symbols[(*count)++] = operand->symbol;
    FOR_EACH_LINKED (member, operand->members)
        collect(member, symbols, count);
}

void ptx_accesses_of(const struct ptx_statement *statement, struct ptx_accesses *accesses)
{
    const struct ptx_operand *destination = ptx_destination(statement);
    accesses->written_count = accesses->read_count = 0;
    if (statement->guard)
        collect(statement->guard, accesses->read, &accesses->read_count);
    FOR_EACH_LINKED (operand, statement->operands) {
        if (operand == destination)
            collect(operand, accesses->written, &accesses->written_count);
        else
            collect(operand, accesses->read, &accesses->read_count);
    }
}
