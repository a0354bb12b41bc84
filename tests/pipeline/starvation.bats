#!/usr/bin/env bats
# What cuwhy needs is taken away, and the program does not notice. logs.bats has full disks and pipes.
# shellcheck source=tests/load/helpers.bash disable=SC2030,SC2031
source "$BATS_TEST_DIRNAME/../load/helpers.bash"

# starved RANGE OPTION... PROGRAM...: see load/starve.c.
starved() {
    rm -f refused job.* "$LOG"
    capture timeout "$PATIENCE" env STARVE="$1" LD_PRELOAD="$LOAD/starve.so" "$CUWHY" --log "$LOG" "${@:2}"
}

@test "a log that cannot be opened costs one warning, and the cause is still printed" {
    mkdir folder && touch file && ln -s loop loop
    for name in folder absent/log file/log loop "$(printf %0300d 0)"; do
        capture "$CUWHY" --log "$name" "$JOB" fail=3 exit=7
        same "$status $(grep -c 'cannot write the log' <<<"$err")" "7 1"
        has "$said" "error[handle.null]"
        has "$said" "7 log records were dropped"
    done
}

@test "records for a log whose folder was removed wait for it, or are counted" {
    for ending in restored gone; do
        rm -f paused resume err && mkdir -p logs
        start_job --log logs/got "$JOB" fail=1 touch=paused await=resume fail=2 touch=failed await=$ending exit=7
        until_paused
        rm -r logs && touch resume
        eventually rm failed
        [[ $ending == gone ]] || mkdir logs
        touch $ending && finish "$pid"
        same "$status" 7
        [[ $ending == gone ]] || same "$(records '[numbers, last.dropped]' logs/got)" '[[2,3],0]'
    done
    has "$err" "5 log records were dropped"
}

@test "on a disk that is full from the start, each output costs a warning, and no temporary file stays" {
    mkdir disk
    unshare -rm mount -t tmpfs none disk 2>/dev/null || skip "mounting a tmpfs is not allowed here"
    # shellcheck disable=SC2016
    capture unshare -rm bash -c 'mount -t tmpfs -o size=64k none disk && cd disk && head -c 64k /dev/zero >ballast
        "$@"; echo $? *' - "$CUWHY" --log got "${EVERY_OUTPUT[@]}" "$JOB" threads=4 mix=600 exit=7
    same "$out $(grep -c 'No space left' <<<"$err")" "7 ballast got job.flight 3"
}

@test "with stderr closed, the log is whole and is not taken for it" {
    result_is_bare "${EVERY_OUTPUT[@]}" -- "$LOAD/descriptors" close-stderr fail fail
    same "$status $err$(log 'map(.type) | join(" ")')" "7 call finding call finding summary"
}

@test "a file of the program's that gets descriptor 2 is not written to" {
    for closing in close-stderr fclose-stderr "dup2 close-stderr" "fork close-stderr"; do
        # shellcheck disable=SC2086
        result_is_bare -- "$LOAD/descriptors" $closing open fail
        same "$closing: $out $(wc -c <data) $(log last.failed)" "$closing: 2 0 1"
    done
    # shellcheck disable=SC2016
    result_is_bare -- sh -c 'exec "$0" open fail 2>&-' "$LOAD/descriptors"
    same "$out $(wc -c <data)" "2 0"
}

@test "findings follow a stderr that the program redirects" {
    for steps in dup2 dup3 freopen "close-stderr open dup2" "dup2 vfork" "fork dup2"; do
        rm -f redirected
        # shellcheck disable=SC2086
        capture "$CUWHY" "$LOAD/descriptors" $steps fail
        has "$steps: $(<redirected)" "$steps: cuwhy: error[handle.null]"
    done
    capture "$CUWHY" "$LOAD/descriptors" close-stderr dup-stdout fail
    has "$out" "cuwhy: error[handle.null]"
}

@test "findings follow a stderr that is redirected by dup, through libc's handle, or past libc" {
    local way reopening='(b"redirected", b"w", C.c_void_p.in_dll(libc, "stderr"))'
    for way in 'os.close(2); libc.dup(opened(0))' 'os.close(2); by_handle.dup(opened(0))' \
        'by_handle.dup2(opened(0), 2)' 'by_handle.dup3(opened(0), 2, 0)' \
        "by_handle.freopen$reopening" "by_handle.freopen64$reopening" \
        'libc.syscall({"x86_64": 292, "aarch64": 24}[os.uname().machine], opened(os.O_APPEND), 2, 0)'; do
        rm -f redirected
        calls 'import fcntl, os; libc, by_handle = C.CDLL(None), C.CDLL("libc.so.6")
def opened(flags):
    low = os.open("redirected", os.O_WRONLY | os.O_CREAT | flags)
    high = fcntl.fcntl(low, fcntl.F_DUPFD, 10); os.close(low)
    return high
'"$way"'; raw("cublasSetStream_v2", 0, 0)'
        has "$way: $(<redirected)" "$way: cuwhy: error[handle.null]"
    done
}

@test "a broken stderr leaves no SIGPIPE pending, and takes away none of the program's" {
    result_is_bare -- "$LOAD/descriptors" hold-sigpipe break-stderr fail pending
    same "$status $out" "7 0"
    result_is_bare -- "$LOAD/descriptors" hold-sigpipe break-stderr raise-sigpipe fail pending
    same "$status $out" "7 1"
}

@test "where one request for memory is refused, every failure is explained and logged" {
    unsanitized_only
    local request=1
    while starved "$request" "${EVERY_OUTPUT[@]}" "$JOB" pass=2 fail=1 threads=1 fail=1 exit=7 && [[ -e refused ]]; do
        same "request $request: $status $(grep -c '"rule":"handle.null"' "$LOG")" "request $request: 7 2"
        has "$said" "error[handle.null]"
        # Each of the first, and then some of the hundreds that reading names takes.
        request=$((request < 12 ? request + 1 : request * 2))
    done
    ((request > 20))
}

@test "with no memory at all, threads' failures are explained and logged, and lost traces are counted" {
    unsanitized_only
    starved 1-1000000000 "${EVERY_OUTPUT[@]}" "$JOB" pass=5 threads=8 fail=5 exit=7
    same "$status" 7
    has "$said" "error[handle.null]"
    same "$(log '[(all_of("finding") | length), last.failed, last.dropped_traces]')" "[40,40,5]"
}

@test "without a thread of its own, cuwhy still writes every trace, and the metrics at exit" {
    unsanitized_only
    STARVE_ONLY=pthread_create starved 1-1000 "${EVERY_OUTPUT[@]}" "$JOB" mix=5000 exit=7
    same "$status $(wc -l <refused) $(records 'numbers | span' "$LOG") $(metric calls)" "7 1 1..5000 5000"
}

@test "a program that has used up its address space gets its failure explained" {
    unsanitized_only
    standins_only "the real cuBLAS may need memory to refuse a call"
    result_is_bare -- "$LOAD/exhausted"
    same "$status $(log 'all_of("finding") | map(.rule)')" '7 ["handle.null"]'
    has "$said" "error[handle.null]"
}

@test "failed device and pinned allocations return what they do bare, and later calls work" {
    result_is_bare --trace -- "$PYTHON" -c 'from gpu import *
x = device(diagonal(2)); y = device(); result = C.c_float()
print(raw("cuMemAlloc_v2", host([0]), 1 << 50) > 0, raw("cuMemAllocHost_v2", host([0]), 1 << 50) > 0)
call("cublasSgemm_v2", A=x, B=x, C=y); must("cuMemcpyDtoH_v2", ref(result), y, 4); print(result.value)'
    same "$status $out" $'0 True True\n4.0'
    same "$(log 'all_of("finding") | map(.call.fn)')" '["cuMemAlloc_v2","cuMemAllocHost_v2"]'
}

@test "with no device or pinned memory left, a solver and --check give the program its own results" {
    standins_only "their memory is small enough to fill"
    export STANDIN_MEMORY_MIB=64
    local code='from gpu import *
x, info, work, result = device(diagonal(1, 2, -3)), device(), device(), C.c_int()
def use_up(allocate):
    for shift in range(26, 10, -1):
        while not raw(allocate, host([0]), 1 << shift): pass
use_up("cuMemAllocHost_v2"); handle("cusolverDn"); use_up("cuMemAlloc_v2")
status = call("cusolverDnSpotrf", A=x, devInfo=info, Workspace=work)
must("cuMemcpyDtoH_v2", ref(result), info, 4); print(status, result.value, wait())'
    for option in --trace --check; do
        result_is_bare $option -- "$PYTHON" -c "$code"
        same "$status $out" "0 0 3 0"
        same "$(log 'all_of("finding") | map(.call.fn | select(test("Register")))')" "[]"
    done
    unset STANDIN_MEMORY_MIB
    option_acts --check
}
