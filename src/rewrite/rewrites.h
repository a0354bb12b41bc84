/* Every rewrite. attempt.c lists the order in which they are tried. */
#pragma once

#include "rewrite/repair.h"

extern const struct rewrite smem_opt_in, pad_idle_ld, pad_product, pad_own_algorithm,
    upcast_refused, upcast_last_resort, transpose_svd, tile_product, tile_call, tile_to_plain_calls,
    tile_inverse, tile_right_hand_sides, tile_applying_q, api64_solver, api64_svd,
    api64_generalized, api64_forming_q, api64_blas, workspace_large, workspace_promised;
