#!/usr/bin/env bats
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

# statuses SPEC CALL: what CALL returns for i = 1 to 4.
statuses() {
    calls --inject "$1" "print(*[$2 for i in range(1, 5)])"
    echo "$out"
}

@test "a condition picks calls by a number" {
    local gemm='call("cublasSgemm_v2", n=i)'
    same "$(statuses 'cublasSgemm*:status=13:if=n>2' "$gemm")" "0 0 13 13"
    same "$(statuses 'cublasSgemm*:status=13:if=n >= 2:if=n != 3' "$gemm")" "0 13 0 13"
    same "$(statuses 'cublasSgemm*:status=13:if=n<2;cublas?gemm:status=7:if=n<=3' "$gemm")" "13 7 7 0"
}

@test "a condition picks calls by an enum's name, and a status may be a name" {
    same "$(statuses 'cublasGemm*Ex:status=CUBLAS_STATUS_NOT_SUPPORTED:if=computeType==CUBLAS_COMPUTE_16F' \
        'gemm_ex(F16, F16, 64 if i % 2 else 68)')" "15 0 15 0"
}

@test "when= counts the calls that match" {
    local gemm='call("cublasSgemm_v2", n=i)'
    same "$(statuses 'cublasSgemm:status=13:when=2' "$gemm")" "0 13 0 0"
    same "$(statuses 'cublasSgemm:status=13:if=n>1:when=2+' "$gemm")" "0 0 13 13"
}

@test "an injected call does not run" {
    calls --inject 'cuMemcpyHtoD:status=1' 'x = device(); raw("cuMemcpyHtoD_v2", x, host([5]), 4)
back = host([9]); must("cuMemcpyDtoH_v2", back, x, 4); print(back.raw[:4].hex())'
    same "$out" 00000000
}

@test "an injected failure is marked everywhere, and no other cause is claimed" {
    fires inject.failure "injected by --inject 'cublasSgemm:status=7'" \
        --inject 'cublasSgemm:status=7' 'call("cublasSgemm_v2", lda=1)'
    same "$(log 'map(.injected)')" "[true,true,1]"
    has "$said" "(1 injected)"
    misses inject.failure --inject 'cublasDgemm:status=7' 'call("cublasSgemm_v2", lda=1)'
}

@test "a failure injected inside a call is marked on the outer call" {
    cuwhy --inject 'cuLaunchKernel:status=2:when=1' "$PROGRAMS/launches_shared"
    same "${out%%$'\n'*}" 2
    same "$(log 'all_of("finding")[0] | [.rule, .call.fn]')" '["inject.failure","__cudaLaunchKernel"]'
}

@test "a condition can name one axis of a dim3" {
    cuwhy --inject 'cudaLaunchCooperativeKernel:status=2:if=blockDim.x==128' "$PROGRAMS/launches_shared"
    same "$(log 'all_of("call") | map(.injected)')" "[false,true,false]"
}

@test "a status injected into the legacy API comes out of cublasGetError" {
    cuwhy --inject 'cublasSdot:status=13' "$PROGRAMS/legacy"
    has "$out" $'dot 0\nafter a bad call and a good one 13'
}

@test "--inject may be repeated" {
    calls --inject 'cublasSgemm:status=13' --inject 'cublasDgemm:status=14' \
        'print(call("cublasSgemm_v2"), call("cublasDgemm_v2"))'
    same "$out" "13 14"
}

@test "a spec that could never fire is refused, with the reason" {
    while IFS='|' read -r spec reason; do
        capture "$CUWHY" --inject "$spec" true
        has "$status $err" "2 cuwhy: bad --inject"
        has "$err" "$reason"
    done <<'END'
cublasSgemm|expected GLOB:status=N
cublasNothing*:status=1|matches no function
cublasSgemm:status=0|above 0
cublasSgemm:status=99999999999|above 0
cublasSgemm:status=CUDA_ERROR_OUT_OF_MEMORY|above 0
cublasSgemm:status=1:if=q>1|has an argument 'q'
cublasSgemm:status=1:if=n>many|compared with 'many'
cublasSgemm:status=1:if=n=1|ARG OP VALUE
cublasSgemm:status=1:when=0|counting matching calls from 1
cublasSgemm:status=1:unless=3|none of status=
cublasSgemm:status=1;|expected GLOB:status=N
END
}
