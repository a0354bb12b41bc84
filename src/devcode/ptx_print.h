/* Writes the intermediate form as PTX. Each symbol has a name of its own, so no scopes are needed.
 */
#pragma once

#include "devcode/ptx.h"

/* All but the kernel. `.global` variables are left out, unless the compiler made them. */
void ptx_print_module(struct ptx *ptx, struct text *out);

void ptx_print_declaration(const struct ptx_symbol *symbol, struct text *out);

/* Declares the registers and the variables that a function's body uses. */
void ptx_print_locals(struct ptx *ptx, const struct ptx_function *function, struct text *out);

void ptx_print_operand(const struct ptx_operand *operand, struct text *out);
void ptx_print_guard(const struct ptx_statement *statement, struct text *out);
void ptx_print_statement(const struct ptx_statement *statement, struct text *out);

/* Local and shared variables are printed as whole, aligned words, so that they can be copied so. */
static inline uint32_t ptx_words(const struct ptx_symbol *variable)
{
    return (variable->bytes + 3) / 4;
}
