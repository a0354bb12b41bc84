#!/usr/bin/env bats
# --log-repeats: a storm of failures is counted in full, and logged in part.
# shellcheck source=tests/telemetry.bash
source "$BATS_TEST_DIRNAME/../telemetry.bash"

# For each value of the filter: the findings that were logged, and those that were counted.
tally() {
    log "map(select(.rule)) | group_by($1) | map(\"\\(first | $1) \\(all_of(\"finding\") | length)+\\(map(.count // 0) | add)\") | join(\", \")"
}

@test "N are logged, and every total still has them all" {
    cuwhy --log-repeats 3 --metrics job.prom "$JOB" fail=20000
    same "$(tally .rule) $(log '[(all_of("call") | length), last.failed, last.errors]')" "handle.null 3+19997 [3,20000,20000]"
    same "$(metric failures) $(report '.findings[0].count' "$LOG")" "20000 20000"
    has "$said" "happened 20000 times"
    cuwhy "$JOB" fail=200
    same "$(tally .rule)" "handle.null 200+0"
}

@test "two rules at one place are counted apart" {
    calls --log-repeats 2 'x = device()
for i in range(900): call("cublasSgemm_v2", A=x, B=x, C=x, **({"lda": 1} if i % 3 else {"m": -1}))'
    same "$(tally .rule)" "argument.leading-dimension 2+598, argument.negative-size 2+298"
}

@test "two Python lines are counted apart, though their C frames are the same" {
    cuwhy --log-repeats 1 "$PYTHON" -c 'import ctypes; bind = ctypes.CDLL("libcublas.so.13").cublasSetStream_v2
for i in range(1000):
    bind(None, None)
    i % 2 and bind(None, None)'
    same "$(tally .place.line)" "3 1+999, 4 1+499"
}

@test "two callers of one library function are counted apart" {
    echo 'int cublasSetStream_v2(void *, void *); int bind(void) { return cublasSetStream_v2(0, 0) + 1; }' >library.c
    printf 'int bind(void); int main(void) { for (int i = 0; i < 1000; i++) {\nbind();\nif (i %% 2) bind(); } }' >main.c
    cc -shared -fPIC -o libtorch.so library.c -L"$CUDA_LIB" -l:libcublas.so.13
    cc -g -fno-builtin -o main main.c ./libtorch.so -Wl,-rpath-link,"$CUDA_LIB"
    cuwhy --log-repeats 1 ./main
    same "$(tally .place.line)" "2 1+999, 3 1+499"
}

@test "a descriptor that is changed in place gets the finding that is now true" {
    calls --log-repeats 1 'd, x = descriptors(), device()
for i in range(400):
    set_attribute(d["Bdesc"], 4, 1 if i % 2 else 16, "q", "MatrixLayout"); set_attribute(d["Bdesc"], 5, 1 if i % 2 else 2, of="MatrixLayout")
    call("cublasLtMatmul", **d, A=x, B=x, C=x, D=x, workspace=x, algo=0)'
    same "$(tally .rule)" "argument.leading-dimension 1+199, layout.mismatch 1+199"
}

@test "the program still fetches the finding of its last call" {
    calls --log-repeats 1 'x, finding = device(), C.create_string_buffer(4096)
for i in range(100):
    call("cublasSgemm_v2", A=x, B=x, C=x, lda=1 + i % 2)
    assert C.CDLL(None).cuwhy_get_finding(0, finding, 4096) and b"lda is %d" % (1 + i % 2) in finding.raw
print(*struct.unpack_from("Q", finding))'
    same "$(grep -v 'On entry' <<<"$out") $(tally .rule)" "100 argument.leading-dimension 1+99"
}

@test "findings on calls that succeed are counted too, and not as failed calls" {
    calls --log-repeats 2 $'pass\nfor _ in range(10): call("cusolverDnSpotrf"); wait()'
    same "$(tally .rule) $(report '.processes[0].failed' "$LOG")" "info.not-positive-definite 2+8 0"
}

@test "threads and forked children each count their own" {
    cuwhy --log-repeats 2 "$JOB" fail=100 fork threads=4 fail=1000
    same "$(log 'group_by(.pid) | map([(map(if .type == "finding" then 1 else .count // 0 end) | add), last.failed]) | sort')" \
        '[[4000,4000],[4100,4100]]'
}

@test "the log of a storm that is killed has its counts" {
    start_job --log "$LOG" --log-repeats 1 "$JOB" fail-for-ever
    eventually gives true log 'all_of("repeats") | map(.count) | add > 100'
    kill -9 "$pid"
    same "$(log 'all_of("finding") | length')" 1
}

@test "so has that of a job that falls idle after its storm, and is killed then" {
    start_job --log "$LOG" --log-repeats 1 "$PYTHON" -c 'import ctypes, time
bind = ctypes.CDLL("libcublas.so.13").cublasSetStream_v2
for _ in range(5000): bind(None, None)
time.sleep(60)'
    eventually gives 4999 log 'all_of("repeats") | map(.count) | add'
    kill -9 "$pid"
}

@test "their records fit the schema" {
    "$PYTHON" -c 'import jsonschema' 2>/dev/null || skip "jsonschema is not installed; scripts/setup docs gets it"
    cuwhy --log-repeats 3 "$JOB" fail=200
    same "$(log 'any(.type == "repeats")')" true
    "$PYTHON" "$ROOT/tests/programs/validate_log.py" --closed <"$LOG" >wrong
    same "$(<wrong)" ""
}
