/* Products through cuBLASLt: reading the program's descriptors, and making our own. */
#pragma once

#include "libs/blas/gemm.h"

/* Completes a product from its descriptors, and turns it so that D is column-major. */
bool lt_decode(const struct repair *repair, struct product *product);

bool lt_has_epilogue(const struct product *product);

/* Whether the algorithm that the library would choose by itself may have a known bug. */
bool lt_risks_bug(const struct repair *repair, const struct product *piece);
/* Whether the product goes through cuBLASLt, with an algorithm of our choosing. */
bool lt_must_choose(const struct repair *repair, const struct product *piece);

/* Sends the piece, through a cuBLAS handle too, which cuBLASLt takes as one of its own. For a
 * heuristic, only asks whether there is an algorithm. False, with no obstacle and nothing sent,
 * where the piece cannot be described, or cuwhy must choose its algorithm and finds none. */
bool lt_run(struct repair *repair, const struct product *piece);

/* A repaired heuristic answers with a token where an algorithm belongs. No library accepts it, and
 * the cublasLtMatmul that is given it knows from that alone to be repaired. */
void lt_answer_with_placeholder(const struct repair *repair);
bool lt_has_placeholder(const struct call *call);

/* True before a call that was given the placeholder, and after a heuristic that found nothing. */
bool lt_needs_repair(const struct call *call, bool returned);

/* The arguments that only a heuristic has. */
bool lt_validate(const struct repair *repair);
