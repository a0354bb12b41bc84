/* The descriptor of cuSOLVER. */
#include "libs/solver/solver.h"
#include "libs/solver/workspace.h"
#include "libs/solver/workspace_facts.h"

#include <cusolver_common.h>

static const struct status_row status_classes[] = {
    {CUSOLVER_STATUS_NOT_INITIALIZED, STATUS_NOT_INITIALIZED},
    {CUSOLVER_STATUS_ALLOC_FAILED, STATUS_NO_MEMORY},
    {CUSOLVER_STATUS_INVALID_VALUE, STATUS_INVALID},
    {CUSOLVER_STATUS_NOT_SUPPORTED, STATUS_UNSUPPORTED},
    {CUSOLVER_STATUS_ARCH_MISMATCH, STATUS_UNSUPPORTED},
    {CUSOLVER_STATUS_EXECUTION_FAILED, STATUS_EXECUTION},
    {CUSOLVER_STATUS_MAPPING_ERROR, STATUS_EXECUTION},
    {CUSOLVER_STATUS_INTERNAL_ERROR, STATUS_INTERNAL},
    {0},
};

static const struct handle_type handle_types[] = {
    {.name = "cusolverDn",
     .parameter = "handle",
     .bound_to_context = true,
     .get_stream = "cusolverDnGetStream",
     .modes = {{"math", "cusolverDnGetMathMode", enum_cusolverMathMode_t},
               {"deterministic", "cusolverDnGetDeterministicMode",
                enum_cusolverDeterministicMode_t}}},
    {.name = "cusolverSp", .parameter = "handle", .bound_to_context = true},
    {.name = "cusolverRf", .parameter = "handle", .bound_to_context = true},
    {0},
};

static const struct rule *const rules[] = {solver_limit_rules, workspace_rules, known_bug_rules,
                                           stale_error_rules, NULL};

static const struct rewrite *const rewrites[] = {
    &pad_solver_ld,
    &transpose_svd,
    &tile_to_plain_calls,
    &tile_right_hand_sides,
    &tile_applying_q,
    &api64_solver,
    &api64_svd,
    &api64_generalized,
    &api64_forming_q,
    &tile_solver_call,
    &workspace_large,
    &workspace_promised,
    NULL,
};

const struct library_descriptor cusolver_library = {
    .name = "cuSOLVER",
    .file_prefix = "libcusolver",
    .statuses = enum_cusolverStatus_t,
    .status_classes = status_classes,
    .version_function = "cusolverGetProperty",
    .wheel = "nvidia_cusolver",
    .first_measured = RELEASE(12, 0, 0),
    .last_measured = RELEASE(12, 0, 4),
    .known_bugs = cusolver_bugs,
    .handle_types = handle_types,
    .closed_enums = {enum_cusolverEigMode_t, enum_cusolverEigType_t, enum_cusolverEigRange_t,
                     enum_cusolverDirectMode_t, enum_cusolverStorevMode_t},
    .flag_enums = {enum_cusolverMathMode_t, enum_cudaEmulationSpecialValuesSupport_t},
    .type_precedes_operand = true,
    .info_on_device = true,
    .keeps_launch_errors = true,
    .query_is_suspect = workspace_is_large,
    .gather_facts = workspace_gather,
    .rules = rules,
    .rewrites = rewrites,
    .was_promised = workspace_was_promised,
};
