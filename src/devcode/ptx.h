/* One kernel of a PTX module, with the functions and variables that it reaches, as a small
 * intermediate form. Every name is resolved to a symbol, so a pass never looks at text.
 *
 * Whatever the parser does not know is an error. The first error is kept, and every later step does
 * nothing, so a caller checks `error` once, at the end. */
#pragma once

#include "util/text.h"

#include <stdint.h>

enum ptx_space {
    PTX_REGISTER,
    PTX_SPECIAL, /* a special register, such as %tid.x */
    PTX_LABEL,
    PTX_FUNCTION,
    PTX_PARAM,
    PTX_LOCAL,
    PTX_SHARED,
    PTX_GLOBAL,
    PTX_CONST,
};

/* What a function uses, itself or through its callees. */
enum ptx_feature {
    PTX_USES_SHARED = 1 << 0,
    PTX_USES_BARRIER = 1 << 1,       /* of the whole block */
    PTX_USES_NAMED_BARRIER = 1 << 2, /* bar.arrive */
    PTX_USES_INDICES = 1 << 3,       /* %tid, %ntid, %ctaid or %nctaid */
    PTX_USES_ENVREG = 1 << 4,
    PTX_USES_WARP_ID = 1 << 5,
    PTX_USES_SM_OR_GRID_ID = 1 << 6,
    PTX_USES_GLOBALS = 1 << 7,  /* .global variables of the program's */
    PTX_USES_ORDERING = 1 << 8, /* atomics, volatile loads or fences */
    PTX_USES_ASYNC = 1 << 9,
    PTX_USES_EXIT = 1 << 10,
    PTX_USES_RESERVED_SHARED = 1 << 11, /* where tiles of several warps keep their barriers */
    PTX_USES_PARAM_ADDRESS = 1 << 12,   /* a generic pointer into this launch's parameters */
};

/* A pair of braces, or one inlined call. */
struct ptx_scope {
    const struct ptx_scope *outer;
};

struct ptx_symbol {
    const char *name;
    const char *spelling; /* what the printer writes */
    enum ptx_space space;
    unsigned id;                      /* from 1, and dense: passes keep their own arrays */
    const char *type;                 /* ".b32" */
    uint32_t count, bytes, alignment; /* `count` is 0 for a scalar */
    bool is_array, is_formal;
    const char *initializer; /* only of a constant that the compiler made, which is copied */
    unsigned features;       /* that its use brings */
    struct ptx_function *function;
    const struct ptx_scope *inlined_in; /* NULL for the kernel's own */
    struct ptx_symbol *next;            /* among the module's variables, or a function's formals */
};

enum ptx_operand_kind {
    PTX_NAME,
    PTX_NUMBER,  /* or the sink, _ */
    PTX_ADDRESS, /* [symbol + offset] */
    PTX_VECTOR,  /* {a, b} */
    PTX_LIST,    /* (a, b) */
    PTX_PAIR,    /* a|b */
};

struct ptx_operand {
    enum ptx_operand_kind kind;
    bool negated;
    struct ptx_symbol *symbol; /* NULL in a number, a group or an absolute address */
    int64_t offset;            /* or an integer's value */
    const char *text;          /* of a number */
    struct ptx_operand *members, *next;
};

/* A label, a pragma or an instruction. */
struct ptx_statement {
    struct ptx_symbol *label;
    const char *pragma;
    const char *opcode; /* with its modifiers; empty for the other two */
    struct ptx_operand *guard, *operands;
    const struct ptx_scope *inlined_in;
    struct ptx_statement *next;
};

struct ptx_function {
    struct ptx_symbol *symbol, *results, *parameters;
    struct ptx_statement *body; /* NULL for a function of the runtime's */
    unsigned features;
    bool never_returns;
    const char *launch_bounds; /* its .maxntid or .reqntid and .minnctapersm, or NULL */
    struct ptx_function *next;
};

struct ptx {
    char error[200];
    const char *version, *target;
    int sm;
    bool from_llvm; /* its banner names LLVM's own back end, and not NVIDIA's */
    bool is_weak;
    struct ptx_function *kernel; /* and after it the functions that it reaches */
    struct ptx_symbol *variables;
    unsigned symbol_count;
    size_t used; /* of the arena, which follows this structure */
};

/* NULL without memory. Everything that belongs to it is freed with it. */
struct ptx *ptx_new(void);
void ptx_free(struct ptx *ptx);

/* Zeroed, and never NULL. Too many bytes in all are an error. */
void *ptx_allocate(struct ptx *ptx, size_t bytes);
const char *ptx_format(struct ptx *ptx, const char *format, ...) PRINTF(2, 3);
struct ptx_symbol *ptx_new_symbol(struct ptx *ptx, const struct ptx_symbol *like);

/* Returns false. */
bool ptx_fail(struct ptx *ptx, const char *format, ...) PRINTF(2, 3);

/* Leaves `kernel` NULL, with no error, where the module does not define it. */
void ptx_parse(struct ptx *ptx, const char *text, const char *kernel);

/* Inlines into the kernel every function that has one of these features, or with `all`, every one
 * that is not recursive. */
void ptx_inline(struct ptx *ptx, unsigned features, bool all);

/* Whether the opcode's first part is one of these, which have commas between them. */
bool ptx_is(const struct ptx_statement *statement, const char *names);

/* Whether it has one of these modifiers, given without their dots. */
bool ptx_has(const struct ptx_statement *statement, const char *modifiers);

/* The size of the last type in its opcode, or 0. */
unsigned ptx_element_bytes(const struct ptx_statement *statement);
unsigned ptx_type_bytes(const char *type);

/* NULL for an instruction that writes no register. */
const struct ptx_operand *ptx_destination(const struct ptx_statement *statement);
const struct ptx_operand *ptx_address(const struct ptx_statement *statement);

bool ptx_is_block_barrier(const struct ptx_statement *statement);

/* NULL unless it is a call. */
struct ptx_function *ptx_callee(const struct ptx_statement *statement);

/* Features of the instruction itself. False for an opcode that is not known. */
bool ptx_instruction_features(const struct ptx_statement *statement, unsigned *features);

enum { PTX_MOST_SYMBOLS = 160 };

/* The symbols that a statement writes, and those that it reads, its guard among them. */
struct ptx_accesses {
    unsigned written_count, read_count;
    struct ptx_symbol *written[PTX_MOST_SYMBOLS], *read[PTX_MOST_SYMBOLS];
};

void ptx_accesses_of(const struct ptx_statement *statement, struct ptx_accesses *accesses);

#define FOR_EACH_LINKED(each, first) \
    for (__typeof__(*(first)) *(each) = (first); (each); (each) = (each)->next)
