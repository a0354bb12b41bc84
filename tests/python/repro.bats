#!/usr/bin/env bats
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

EARLY_LOG=$ROOT/tests/python/early.jsonl

repro() { capture "$CUWHY" repro "$@"; }

# built ARGUMENT...: writes repro.c, and runs the commands at its top. Sets $source.
built() {
    repro -o repro.c "$@"
    same "$status" 0
    source=$(tr -s ' \n' ' ' <repro.c)
    CUDA_HOME=$CUDA_ROOT capture sh -ec "$(sed -n 's/^ \*     //p' repro.c)"
    lacks "$err" warning
}

# reproduces STATUS [OPTION...] CODE
reproduces() {
    calls "${@:2}"
    lacks "$err" Traceback
    built "$LOG"
    has "$out" "status $1 (logged: $1)"
    same "$status" 0
}

# declines TEXT ARGUMENT...
declines() {
    repro -o declined.c "${@:2}"
    has "$status $err" "1 cuwhy: "
    has "$err" "$1"
    [[ ! -e declined.c ]]
}

@test "a GEMM keeps its types, scalars, alignment, aliases and null pointers" {
    reproduces 15 'gemm_ex(F16, F32, 64, alpha=host([0.375], "e"), beta=host([0]))'
    has "$source" "alpha = (uint16_t[2]){0x4000}"
    has "$source" "beta = (uint16_t[2]){0}"
    reproduces 15 'a = device() + 2; gemm_ex(A=a, B=a)'
    has "$source" "*A = on_device(1024, 2)"
    has "$source" "/* B */ A,"
    reproduces 7 'call("cublasDgemm_v2_64", C=0)'
    reproduces 7 'call("cublasHgemmBatched", lda=3, batchCount=2)'
    reproduces 7 'grouped(ldb=3)'
}

@test "the handle's modes are set" {
    reproduces 7 'must("cublasSetPointerMode_v2", handle("cublas"), 1)
must("cublasSetMathMode", handle("cublas"), 19)
call("cublasSgemm_v2", lda=1, alpha=device(), beta=device())'
    has "$source" "cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE)"
    has "$source" "cublasSetMathMode(handle, (cublasMath_t)19)"
    has "$source" "*alpha = on_device("
}

@test "cuBLASLt: the heuristic, an algorithm, and attributes" {
    reproduces 15 'algorithm(a=E4M3, m=128, n=64, k=5743)'
    reproduces 15 'p = dict(a=F16, d=F16, m=256, n=256, k=256)
matmul(**p, algo=algorithm(**p), A=device() + 2)'
    has "$source" "&algo"
    reproduces 7 'd = descriptors(Bdesc=(F32, 8, 16, 16))
must("cublasLtMatmulDescSetAttribute", d["computeDesc"], 7, host([4], "i"), 4)
must("cublasLtMatmulDescSetAttribute", d["computeDesc"], 8, host([device() + 16], "Q"), 8)
call("cublasLtMatmul", **d)'
    has "$source" "CUBLASLT_MATMUL_DESC_EPILOGUE, int32_t, 4"
    has "$source" "CUBLASLT_MATMUL_DESC_BIAS_POINTER, void *, bias"
}

@test "a null descriptor stays null, and one that cannot be read is survived" {
    reproduces 7 'call("cublasLtMatmul", **descriptors() | {"Adesc": 0})'
    calls --inject cublasLtMatmul:status=7 'call("cublasLtMatmul", **descriptors() | {"Adesc": 8})'
    same "$status $(log 'all_of("call")[0] | .descriptors | keys')" \
        '0 ["Bdesc","Cdesc","Ddesc","computeDesc"]'
}

@test "a solver is asked its query first, and a query is a call too" {
    reproduces 3 'call("cusolverDnDgesvd", m=7, n=10)'
    has "$out" "query status 0"
    reproduces 3 'call("cusolverDnSsyevd_bufferSize", jobz=1, n=23200, lda=23200)'
    reproduces 3 'call("cusolverDnSgesvdjBatched", m=33, n=33, lda=33, ldu=33, ldv=33)'
}

@test "a sample of the sweep's refused calls" {
    CUDA_HOME=$CUDA_ROOT "$PYTHON" "$ROOT/tests/programs/reproduce_sweep.py" "$CUWHY" 300
}

@test "a call that was repaired" {
    reproduces 15 --fix 'assert gemm_ex(F16, F32, b=F32) == 0'
    reproduces 3 --fix 'assert call("cusolverDnSgesvd", m=7, n=10) == 0'
}

@test "what is not covered, or does not come from the arguments, is declined" {
    calls 'call("cublasSgemv_v2", lda=1)'
    declines "cublasSgemv_v2 = 7: only cuBLAS's GEMMs" "$LOG"
    calls --inject cublasSgemm_v2:status=7 'call("cublasSgemm_v2")'
    declines "was injected" "$LOG"
    calls 'handle("cublas"); a = device(); launch(f=kernel("trap;")); wait(); call("cublasSgemm_v2", A=a, B=a, C=a)'
    declines "killed the context" "$LOG"
    calls 'call("cublasSgemm_v2")'
    same "$(log 'last | [.type, .failed]')" '["summary",0]'
    declines "no failed call" "$LOG"
    calls 'call("cublasSgemm_v2", lda=1)'
    repro -o declined.c "$LOG"
    has "$status $(<declined.c)" "0 /* cublasSgemm_v2 returned"
}

@test "the first error is the default, and the others can be listed and picked" {
    calls 'algorithm(a=E4M3, k=17); [call("cublasSgemm_v2", lda=1) for _ in "abc"]; launch(grid=(0, 1, 1))'
    repro --list "$LOG"
    has "$out" "  1  note[layout.fp8] cublasLtMatmulAlgoGetHeuristic = 15"
    has "$out" "  2  error[argument.leading-dimension] cublasSgemm_v2 = 7, 3 times"
    has "$out" "cannot be reproduced"
    repro "$LOG"
    has "$out" "/* cublasSgemm_v2 returned"
    repro --pick 1 - <"$LOG"
    has "$out" "/* cublasLtMatmulAlgoGetHeuristic returned"
    local bad
    for bad in --pick=4 --pick=0 --pick --what "-o=$LOG" missing; do
        repro "$LOG" "$bad"
        same "$bad $status $out" "$bad 2 "
    done
}

@test "a log without modes or descriptors works, and the file says what it assumed" {
    built --pick 1 "$EARLY_LOG"
    has "$status $out" "0 status 15"
    has "$source" "the handle has its default pointer and math modes"
    built --pick 4 "$EARLY_LOG"
    has "$status $out" "0 status 1"
    calls 'matmul(a=E4M3, m=32, k=17)'
    jq -c 'del(.descriptors, .memory, .scalars)' "$LOG" >old.jsonl
    built old.jsonl
    has "$status $source" "0 /* cublasLtMatmul"
    has "$source" "transposes from the shapes"
}

@test "the file holds nothing of the user's, and a log's text never becomes code" {
    calls 'call("cublasSgemm_v2", lda=1, alpha=host([1234.5]))'
    repro "$LOG"
    has "$status $out" "0 /* cublasSgemm_v2 returned"
    lacks "$out" 1234
    local private
    for private in "$ROOT" gpu.py "$(log '.[0].args.A')"; do
        has "$(<"$LOG")" "$private"
        lacks "$out" "$private"
    done
    jq -c '(.host, .device.name, .device.arch, .device.driver, .library.name, .library.version,
        .rule, .message, .status_name, .scalars.alpha, .memory.A) = "*/ planted"' "$LOG" >odd.jsonl
    built odd.jsonl
    has "$out" "status 7 (logged: 7)"
    lacks "$status $source" planted
    local field
    for field in .fn .args.m .args.A .args.transa .modes.math .operands; do
        jq -c "$field = \"planted\"" "$LOG" >odd.jsonl
        declines "cannot reproduce" odd.jsonl
    done
}

@test "report --markdown has the versions and the call, and no host or folder" {
    calls 'call("cublasSgemm_v2", lda=1)'
    jq -c '.host = "private-host" | .advice = "``` @someone"' "$LOG" >odd.jsonl
    capture "$CUWHY" report --markdown odd.jsonl
    has "$status $out" "1 ### cuwhy report"
    has "$out" "cuBLAS $(log '.[0].library.version')"
    has "$out" "driver for CUDA"
    has "$out" "cublasSgemm_v2(transa=CUBLAS_OP_N"
    has "$out" $'````text\nerror[argument.leading-dimension]'
    lacks "$out" private-host
    lacks "$out" "$ROOT"
    capture "$CUWHY" report odd.jsonl
    has "$out" private-host
    has "$out" "$ROOT"
}

@test "report --markdown spells out descriptors and launches, and keeps an operator's name" {
    calls 'matmul(a=E4M3, m=32, k=17); launch(grid=(0, 2, 1))'
    jq -c '.place = {function: "operator/(Vec)", file: "my secret/proj x/train.py", line: 38}' "$LOG" >odd.jsonl
    capture "$CUWHY" report --markdown odd.jsonl
    out=$(tr -s ' \n' ' ' <<<"$out")
    has "$out" "A CUDA_R_8F_E4M3 17 x 32, ld 17"
    has "$out" "grid 0x2x1"
    has "$out" "at operator/(Vec) train.py:38"
}

@test "input that is no log is told from a log with no failure" {
    local line
    for line in garbage '{"v":2,"type":"call","injected":false}'; do
        repro - <<<"$line"
        has "$status $err" "none of the input is a record"
        same "$status" 2
    done
    calls --flight run.flight 'call("cublasSgemm_v2", lda=1)'
    declines "a flight record holds too little" run.flight
}

@test "the build line names the file that was written" {
    calls 'call("cublasSgemm_v2", lda=1)'
    repro -o "$PWD/bug-7.c" "$LOG"
    has "$(<bug-7.c)" "-o repro bug-7.c "
}
