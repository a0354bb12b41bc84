#!/usr/bin/env bats
# The helper kernels of the repairs, loaded without cuwhy, and the driver calls around them.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

# check MODULE.FUNCTION [ARGUMENT]: of tests/kernels/.
check() {
    PYTHONPATH=$ROOT/tests/kernels:$PYTHONPATH capture "$PYTHON" -c "import sys, ${1%.*}; $1(*sys.argv[1:])" "${@:2}"
}

passes() {
    check "$@"
    same "$status" 0
}

# ends_with STATUS PTX: what a wait returns after a kernel that has 6 bytes at p.
ends_with() {
    passes driver_calls.status_after "$2"
    same "$out" "$1"
}

@test "move widens every FP8 and 8-bit integer value" {
    passes conversions.bytes_widen
}

@test "move converts between floats, with subnormals, infinities and NaN" {
    passes conversions.floats_convert
}

@test "move rounds once, and ties to even" {
    passes conversions.ties_round_once
}

@test "move wraps an i32 and saturates an i8" {
    passes conversions.integers_wrap_or_saturate
}

@test "move applies a sign and a factor" {
    passes conversions.values_scale
}

@test "move keeps every bit where nothing changes" {
    passes conversions.copies_keep_bits
}

@test "move fills, keeps and cuts at a diagonal, over any steps, batches and grids" {
    passes addressing.shapes_move
}

@test "move reaches past 4 GiB" {
    passes addressing.offsets_pass_4_gib
}

@test "lines copies and widens at any alignment, and pads with zeros" {
    passes conversions.lines_copy_and_widen
}

@test "list gives where each member starts" {
    passes addressing.members_list
}

@test "verdict passes on an earlier step's trouble" {
    passes addressing.verdict_moves_up
}

@test "driver: instructions that the helpers do not use" {
    passes driver_calls.instructions_compute
}

@test "driver: a misaligned access kills the context" {
    ends_with 716 'ld.global.u32 w0, [p+2]; st.global.u32 [p], w0;'
}

@test "driver: an access outside every allocation kills the context" {
    ends_with 700 'mov.b64 p, 4096; st.global.u32 [p], 1;'
    [[ $FLOOR == standins ]] || return 0 # a GPU misses a small overrun
    ends_with 0 'st.global.u16 [p+4], 1;'
    ends_with 700 'st.global.u32 [p+4], 1;'
    ends_with 700 'ld.global.u8 w0, [p+6];'
}

@test "driver: an unknown instruction aborts with its line" {
    standins_only "a GPU knows them all"
    check driver_calls.status_after 'popc.b32 w0, 3;'
    has "$status $err" "134 stand-in driver: unknown instruction, at line 7 of the PTX: popc.b32 w0, 3;"
    check driver_calls.status_after 'add.sat.s32 w0, 1, 2;'
    has "$err" "unknown instruction"
}

@test "driver: a pool counts what is in use" {
    passes driver_calls.pools_count
}

@test "driver: pool memory is poisoned, bounded and guarded" {
    standins_only "they make misuse show"
    STANDIN_MEMORY_MIB=8 passes driver_calls.pools_are_strict
}

@test "driver: an old GPU has no pools" {
    standins_only "they can play an old GPU"
    STANDIN_GPU=sm_50 passes driver_calls.pools_are_missing
    STANDIN_GPU=sm_50 passes addressing.members_list
}

@test "driver: a graph holds scratch memory and a kernel" {
    passes driver_calls.scratch_is_captured
}

@test "driver: a reset gives the context a new id" {
    passes driver_calls.reset_renews_the_id
}

@test "driver: a function's opt-in to shared memory holds for its CUkernel" {
    passes driver_calls.opt_in_reaches_the_kernel
}
