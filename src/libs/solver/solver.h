/* The rules and rewrites that library.c lists. */
#pragma once

#include "api/fix.h"
#include "diagnose/rule.h"
#include "loader/known_bugs.h"

extern const struct bug cusolver_bugs[];
extern const struct rule solver_limit_rules[], workspace_rules[], stale_error_rules[];

extern const struct rewrite pad_solver_ld, transpose_svd, tile_to_plain_calls,
    tile_right_hand_sides, tile_applying_q, tile_solver_call, api64_solver, api64_svd,
    api64_generalized, api64_forming_q, workspace_large, workspace_promised;
