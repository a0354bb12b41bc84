#!/usr/bin/env bats
# What is printed and logged.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "a healthy run prints nothing, and logs only its summary" {
    calls 'call("cublasSgemm_v2"); launch(); wait()'
    same "$status $out$err" "0 "
    same "$(log 'map([.type, .failed, .fixed, .dropped, .calls > 2])')" '[["summary",0,0,0,true]]'
}

@test "every record has the common fields" {
    calls --trace 'call("cublasSgemm_v2", lda=1)'
    same "$(log 'map([.v, (.time | type), (.pid | type)]) | unique')" '[[1,"number","number"]]'
    same "$(log 'map(.type) | unique')" '["call","finding","summary"]'
}

@test "a failed call is recorded with its device, limits and library" {
    calls 'call("cublasSgemm_v2", lda=1)'
    same "$(log 'all_of("call")[0] | [.device.limits.threads_per_block, .library.name]')" '[1024,"cuBLAS"]'
    [[ $(log 'all_of("call")[0] | "\(.device.arch) \(.library.version) \(.library.path)"') =~ ^sm_[0-9]+\ 13\.[0-9.]+\ /.*/libcublas.so.13$ ]]
    same "$(log 'all_of("finding")[0] | [.severity, .call.args.lda, .device.ordinal, .advice != ""]')" \
        '["error",1,0,true]'
}

@test "a backtrace has demangled names, files, lines, and offsets that addr2line takes" {
    cuwhy "$PROGRAMS/throws" after-failure
    same "$(log 'all_of("call")[0].backtrace[:2] | map("\(.function) \(.file):\(.line)") | join(" < ")' | sed "s|$ROOT/||g")" \
        "algebra::Matrix<float>::scale(int) tests/programs/throws.cpp:17 < main tests/programs/throws.cpp:26"
    has "$(addr2line -e "$PROGRAMS/throws" "$(printf %x "$(log 'all_of("call")[0].backtrace[0].offset')")")" throws.cpp:17
    has "$said" "at algebra::Matrix<float>::scale(int) throws.cpp:17 main throws.cpp:26 help"
}

@test "a stripped program's frames are its module and offset" {
    strip -o stripped "$PROGRAMS/sgemm_linked"
    cuwhy ./stripped
    has "$said" "at stripped+0x"
}

@test "--trace records each outermost call once, and the summary counts the same" {
    calls --trace 'call("cusolverDnSgesvd"); call("cublasSgemm_v2"); call("cublasSgemm_v2", m=-1)'
    same "$(log 'all_of("call") | map(.fn | select(test("^cublas|^cusolver|Launch"))) | join(" ")')" \
        "cusolverDnCreate cusolverDnSgesvd cublasCreate_v2 cublasSgemm_v2 cublasSgemm_v2"
    same "$(log 'all_of("call") | length')" "$(log 'last.calls')"
    lacks "$err" trace:
}

@test "without a log, --trace prints a line a call" {
    capture "$CUWHY" --trace "$PROGRAMS/launches_shared"
    has "$err" "cuwhy: trace: __cudaLaunchKernel(graph::relax<4>, grid=1x1x1, block=32x1x1, smem=0) = cudaSuccess (0)"
    same "$(grep -c '^cuwhy: trace: .*Launch' <<<"$err")" 4
}

@test "the summary says how the program ended" {
    calls 'launch(grid=(0, 1, 1))'
    [[ ${err##*$'\n'} =~ ^cuwhy:\ 1\ of\ [0-9]+\ calls\ failed,\ and\ the\ program\ exited\ with\ status\ 0:\ unless\ it\ handled\ that,\ its\ results\ may\ be\ wrong$ ]]
    calls 'launch(grid=(0, 1, 1)); exit(3)'
    [[ $err == *"exited with status 3" ]]
    cuwhy "$PROGRAMS/throws" uncaught
    has "$status $said" "1 of 1 call failed, and the program aborted"
    same "$status $(log 'last | [.type, .aborted]')" '134 ["summary",true]'
}

@test "a probe is logged at once, and printed only if the program ends badly" {
    local probe='context(); raw("cuMemAlloc_v2", host([0]), 1 << 50)'
    calls "$probe"
    same "$err" ""
    same "$(log 'all_of("finding") | map(.severity)')" '["note"]'
    calls "$probe; exit(1)"
    has "$said" "note[memory.exhausted]"
    calls "$probe; import os; os.abort()"
    has "$said" "note[memory.exhausted]"
}

@test "a repeated finding prints once, with a count at exit, and is logged each time" {
    calls 'f = kernel(); [launch(f=f, grid=(0, 1, 1)) for _ in range(5)]'
    same "$(grep -c 'was not launched' <<<"$err")" 1
    has "$err" "cuwhy: error[launch.empty-grid] in work happened 5 times"
    same "$(log 'all_of("finding") | length')" 5
}

@test "lines never interleave across threads and processes, in a file or a pipe" {
    cuwhy "$PROGRAMS/crowd"
    same "$(log 'all_of("call") | length')" 801
    same "$(log 'all_of("summary") | map(.failed) | sort')" "[1,200,200,200,200]"
    "$CUWHY" --log /dev/stdout "$PROGRAMS/crowd" 2>/dev/null | (sleep 0.5 && cat) >"$LOG"
    same "$(log 'all_of("call") | length')" 801
    "$CUWHY" --trace "$PROGRAMS/crowd" 2>&1 | cat >text
    same "$(grep -c '^cuwhy: trace: cublasSetStream_v2(handle=NULL, streamId=NULL) = [A-Z_]* (1)$' text)" 801
    same "$(grep -vc '^cuwhy: ' text) $(grep -c '.cuwhy: ' text)" "0 0"
}

@test "a log's name expands, and each forked process gets its own" {
    RANK=5 JOB=j9 capture "$CUWHY" --log '%h-%r-%q{JOB}-%%-%p.jsonl' "$PROGRAMS/crowd"
    local logs=("$(uname -n)"-5-j9-%-*.jsonl)
    same "${#logs[@]}" 5
    same "$(uname -n)-5-j9-%-$(jq -s 'map(.pid) | unique[]' "${logs[0]}").jsonl" "${logs[0]}"
    same "$(stat -c %a "${logs[0]}")" 600
}

@test "a log is appended to, and stays put when the program changes directory" {
    echo '{"type":"earlier"}' >log.jsonl
    mkdir elsewhere
    capture "$CUWHY" --log log.jsonl env -C elsewhere "$PROGRAMS/sgemm_linked"
    same "$(log 'map(.type) | join(" ")')" "earlier call finding summary"
}

@test "a name with quotes, escapes and bad UTF-8 stays text" {
    calls 'context(); raw("cuModuleGetFunction", host([0]), made("cuModuleLoadData", ptx()), b"a\"\n\x1b[31m\xff\xc3\xa9"); exit(1)'
    same "$(log 'all_of("call")[0].kernel.symbol | explode')" "[97,34,10,27,91,51,49,109,65533,233]"
    has "$said" 'a"\x0a\x1b[31m\xffé'
    "$PYTHON" -c 'import json, sys; [json.loads(line) for line in open(sys.argv[1], "rb")]' "$LOG"
}
