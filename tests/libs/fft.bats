#!/usr/bin/env bats
# cuFFT, at the level of statuses.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

PLAN="x, plan = device(), C.c_int(); must('cufftPlan1d', ref(plan), 64, CUFFT_C2C, 1); plan = plan.value"

@test "a failed call has its arguments, its status by name and the user's line" {
    printf '%s\n' "from gpu import *" "context()" "library('cufft').cufftPlan1d(ref(C.c_int()), -5, CUFFT_C2C, 1)" >fft.py
    cuwhy "$PYTHON" fft.py
    has "$said" "nx=-5, type=CUFFT_C2C, batch=1) = CUFFT_INVALID_SIZE (8)"
    has "$said" "lib cuFFT 12."
    has "$said" "at <module> fft.py:3"
    same "$(log 'all_of("call") | map([.fn, .args.nx, .status_name])')" '[["cufftPlan1d",-5,"CUFFT_INVALID_SIZE"]]'
}

@test "healthy calls print nothing, and are traced" {
    calls --trace-only 'cufft*' "$PLAN; must('cufftExecC2C', plan, x, x, 1); must('cufftDestroy', plan)"
    same "$err$(log 'all_of("call") | map(.fn)')" '["cufftPlan1d","cufftExecC2C","cufftDestroy"]'
}

@test "the causes that all libraries share apply to it" {
    fires handle.destroyed "cufftExecC2C failed" "$PLAN; must('cufftDestroy', plan); raw('cufftExecC2C', plan, x, x, 1)"
    fires argument.invalid-enum "type is 7" "context(); raw('cufftPlan1d', host([0]), 64, 7, 1)"
    calls "$PLAN; launch(f=kernel('trap;')); wait(); raw('cufftExecC2C', plan, x, x, 1)"
    same "$(log 'all_of("finding") | map(select(.call.fn == "cufftExecC2C") | .rule)')" '["fault.earlier"]'
}

@test "a transform is pending on its plan's stream" {
    local transform="$PLAN; bad, stream = kernel('trap;', name='breaks'), made('cuStreamCreate', 1)
must('cufftSetStream', plan, stream); must('cufftExecC2C', plan, x, x, 1)"
    fires fault.earlier "breaks, cufftExecC2C" "$transform; must('cuStreamSynchronize', 0); launch(f=bad); wait()"
    fires fault.earlier "latest first: breaks" "$transform; must('cuStreamSynchronize', stream); launch(f=bad); wait()"
    lacks "$said" cufft
}

@test "explain and --inject know its statuses" {
    has "$("$CUWHY" explain CUFFT_INVALID_SIZE)" "cuFFT: CUFFT_INVALID_SIZE is 8."
    fires inject.failure "cufftExecC2C failed" --inject 'cufftExec*:status=CUFFT_EXEC_FAILED' "$PLAN; assert raw('cufftExecC2C', plan, x, x, 1) == 6"
}
