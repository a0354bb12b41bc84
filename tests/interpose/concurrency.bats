#!/usr/bin/env bats
# Many threads and processes, fork, exec, reloading, and calls from odd places.
# shellcheck source=tests/load/helpers.bash disable=SC2030,SC2031
source "$BATS_TEST_DIRNAME/../load/helpers.bash"

SIXTEEN_BY_64=(fork fork fork fork threads=64 fail=2)

# Every line is one record, and every thread has all of its own, in order.
has_the_crowd() {
    same "$(wc -l <"$LOG")" $((16 * (64 * 4 + 1)))
    same "$(log 'map(select(.tid)) | group_by([.pid, .tid]) | map(map(.args.m // .type)) | [length, unique]')" \
        '[1024,[[1,"finding",2,"finding"]]]'
    same "$(log 'all_of("summary") | map([.failed, .dropped]) | [length, unique]')" '[16,[[128,0]]]'
}

@test "16 processes of 64 threads fail into one log, and no line is torn or lost" {
    cuwhy "$JOB" "${SIXTEEN_BY_64[@]}"
    same "$status" 0
    has_the_crowd
    same "$(grep -c '^cuwhy: error\[handle.null\]: ' <<<"$err") $(grep -vc '^cuwhy: ' <<<"$err")" "16 0"
}

@test "16 processes of 64 threads fail into one pipe, and no line is torn or lost" {
    mkfifo pipe
    exec 8<>pipe
    start cat pipe >"$LOG" 8>&-
    local reader=$pid
    # They stay until all is read, since the wait at exit is bounded.
    start_job --log pipe "$JOB" "${SIXTEEN_BY_64[@]}" await=resume 8>&-
    eventually gives 4096 grep -c '' "$LOG"
    resume
    same "$status" 0
    exec 8>&-
    finish "$reader"
    has_the_crowd
}

@test "64 threads trace, count and fail together, and the log, metrics and flight record agree" {
    cuwhy "${EVERY_OUTPUT[@]}" "$JOB" threads=64 mix=300
    same "$status $(records 'all_of("call") | group_by(.tid) | map(numbers | span) | [length, unique]' "$LOG")" '0 [64,["1..300"]]'
    same "$(metric calls) $(metric failures) $(metric dropped)" "19200 64 0"
    same "$(records 'all_of("recent") | group_by(.tid) | map(numbers | sort | span) | [length, unique]' job.flight)" '[64,["237..300"]]'
}

@test "children forked while other threads fail and trace have their own records, and only those" {
    not_under address "a child can inherit the lock of the sanitizer's malloc"
    # ThreadSanitizer lets no such child start a thread, as the metrics do.
    [[ $SANITIZER != thread ]] || local EVERY_OUTPUT=(--trace --flight job.flight)
    start_job --log "$LOG" "${EVERY_OUTPUT[@]}" "$LOAD/forking" among-threads
    finish "$pid"
    same "$status $(<out)" "0 "
    same "$(records "map(select(.pid != $pid)) | group_by(.pid) | map([numbers, length, last.calls]) | [length, unique]" "$LOG")" \
        '[12,[[[1,2,3],5,3]]]'
    same "$(records "map(select(.pid == $pid)) | last.calls == (numbers | length) and
        (all_of(\"call\") | group_by(.tid) | all(numbers | span | startswith(\"1..\")))" "$LOG")" true
}

@test "both sides of a fork inside a call finish the call" {
    start_job --log "$LOG" "${EVERY_OUTPUT[@]}" "$LOAD/forking" inside-a-call
    finish "$pid"
    same "$status $(<out)" "0 "
    same "$(log 'all_of("summary") | map([.calls, .failed])')" '[[3,1],[2,0]]'
    same "$(records 'map(.pid) | unique' job.flight)" "[$pid]"
}

@test "a call from the program's fork handler is the child's" {
    cuwhy --flight job.flight "$LOAD/forking" in-handler
    same "$status $(log 'group_by(.pid) | map([(all_of("call") | length), last.failed]) | sort')" '0 [[1,1],[2,2]]'
    same "$(records 'all_of("recent") | length' job.flight)" 1
}

@test "exit while other threads are failing leaves whole lines, and one summary" {
    for _ in 1 2 3; do
        cuwhy --trace "$LOAD/leaving"
        same "$status $(log 'all_of("summary") | map(.exit_status)')" "7 [7]"
        same "$(log length)" "$(wc -l <"$LOG")"
    done
}

@test "exec while other threads are failing hands on the log, and no descriptor or blocked signal" {
    # shellcheck disable=SC2016
    result_is_bare "${EVERY_OUTPUT[@]}" -- "$LOAD/leaving" bash -c \
        'ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status; exec "$0" phase=after fail=2 exit=7' "$JOB"
    same "$status" 7
    jq -R 'fromjson? // empty' "$LOG" >whole
    same "$(records '[(map(.pid) | unique | length), (map(select(.phase)) | numbers, last.failed)]' whole)" '[1,[1,2],2]'
    (($(records 'all_of("call") | length' whole) >= 10))
}

@test "a line that a killed job left unfinished does not spoil the next record" {
    printf '{"v":1,"type":"ca' >"$LOG"
    capture "$CUWHY" --log "$LOG" "$JOB" fail=1
    same "$(tail -n +2 "$LOG" | records 'map(.type)')" '["call","finding","summary"]'
}

@test "cuBLAS is unloaded and loaded again at other addresses, and every call is seen" {
    local rounds=30
    [[ $FLOOR == standins ]] || rounds=3
    result_is_bare "${EVERY_OUTPUT[@]}" -- "$LOAD/reloading" "$PROGRAMS/sgemm_plugin.so" "$rounds"
    same "$status $(uniq -c <<<"$out" | xargs)" "0 $((2 * rounds)) 1"
    same "$(log 'all_of("finding") | map([.rule, .place.function]) | [length, unique]')" \
        "[$((2 * rounds)),[[\"handle.null\",\"call_sgemm\"]]]"
}

@test "calls from constructors, destructors, atexit, 64 KiB stacks and a cancelled thread are explained" {
    result_is_bare "${EVERY_OUTPUT[@]}" -- "$LOAD/odd_places"
    same "$status $out $(log 'last | [.type, .failed]')" '7 returned ["summary",22]'
    same "$(log 'all_of("call") | map(.backtrace // empty | map(.function // empty | select(test("^(in|on|when)_"))) | first) |
        group_by(.) | map("\(first) \(length)") | join(", ")')" \
        "in_atexit 1, in_constructor 1, in_destructor 1, in_library_constructor 1, in_library_destructor 1, in_thread_destructor 8, on_small_stack 8, when_cancelled 1"
}

@test "a plugin's constructor may wait for a thread that fails" {
    standins_only "the real cuBLAS may take the loader's lock itself"
    result_is_bare -- "$PYTHON" -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' "$LOAD/waits_in_constructor.so"
    same "$status $(log 'all_of("call")[0].backtrace[1].function')" "0 fail_once"
}

@test "a constructor may wait for a thread that fails where no unwinder is loaded, and none is brought in" {
    standins_only "the real driver may bring an unwinder"
    not_under "address thread undefined" "the sanitizer's runtime brings the unwinder"
    LD_DEBUG=files LD_DEBUG_OUTPUT=loads result_is_bare -- "$LOAD/half_loaded" "$LOAD/awaits_failure.so"
    same "$status $(log 'all_of("call")[0].backtrace[1].function')" "0 fail_meanwhile"
    same "$(grep -lF awaits_failure.so loads.* | xargs grep -hc libgcc_s | xargs)" "0 0"
}

@test "a backtrace ends at generated code, whatever the program has registered for it" {
    [[ $HOSTTYPE == x86_64 ]] || skip "the generated code is x86-64"
    result_is_bare -- "$LOAD/jit"
    same "$status $(log 'all_of("call")[0].backtrace | map(.function) | [.[1], index("main")]')" '0 ["fail_once",null]'
}

fails_during_a_load() {
    local loaded_before library
    for loaded_before in libc.so.6 libgcc_s.so.1; do
        for library in neighbours.so neighbours-no-plt.so; do
            result_is_bare -- "$LOAD/half_loaded" "$loaded_before" "$LOAD/$library"
            same "$status $(log 'all_of("call")[0].backtrace[1].function')" "0 fail_meanwhile"
        done
    done
}

# A copy of cuwhy that asks for _dl_find_object by a wrong name finds none, as before glibc 2.35.
play_older_glibc() {
    mkdir bin lib
    cp "$CUWHY" bin
    objcopy --dump-section .rodata=constants "$LIBCUWHY" lib/libcuwhy.so
    LC_ALL=C sed -i 's/_dl_find_object\x00/_dl_find_absent\x00/' constants
    objcopy --update-section .rodata=constants lib/libcuwhy.so
    grep -q _dl_find_absent lib/libcuwhy.so
    CUWHY=$PWD/bin/cuwhy
}

@test "a thread may fail while another is loading the unwinder, or Python" {
    fails_during_a_load
}

@test "a thread may fail during such a load where glibc does not say which objects are ready" {
    play_older_glibc
    fails_during_a_load
}

@test "there, a large library whose last import has a low address counts as ready" {
    play_older_glibc
    cuwhy "$LOAD/low_import"
    same "$status ${out%%$'\n'*}" "0 Python was asked"
}

@test "a program that closes every descriptor, or uses them all up, keeps its files and loses no record" {
    ulimit -n 256
    result_is_bare --trace --flight job.flight -- "$LOAD/descriptors" fail open close-all open fail close-all use-up fail close-all fail
    same "$status $(wc -c <data) $(records '[numbers, last.dropped]' "$LOG")" '7 0 [[1,2,3,4],0]'
}

@test "under a low limit on descriptors, the program's get the numbers that they would have had" {
    ulimit -n 64
    result_is_bare -- "$LOAD/descriptors" close-all fail open open open
    same "$(xargs <<<"$out")" "3 4 5"
}

@test "a capture survives another thread's failures, and its graph computes the same" {
    local code='import threading
f, h, x, y = kernel(), handle("cublas"), device(diagonal(2, 3)), device()
s, other = made("cuStreamCreate", 1), made("cuStreamCreate", 1); must("cublasSetStream_v2", h, other)
begun, failed, statuses = threading.Event(), threading.Event(), set()
def fail():
    must("cuCtxSetCurrent", context()); begun.wait()
    for _ in range(20):
        statuses.add(call("cublasSgemm_v2", A=x, B=x, C=x, lda=1))
        statuses.add(launch(f=f, stream=other, block=(2048, 1, 1)))
    failed.set()
threading.Thread(target=fail).start()
must("cuStreamBeginCapture_v2", s, 0); begun.set()
while not failed.wait(0.005): assert not launch(f=f, stream=s)
must("cuMemcpyDtoDAsync_v2", y, x, 4, s)
graph, result = C.c_void_p(), C.c_float(); must("cuStreamEndCapture", s, ref(graph))
must("cuGraphLaunch", made("cuGraphInstantiateWithFlags", graph, 0), s); wait()
must("cuMemcpyDtoH_v2", ref(result), y, 4); print(sorted(statuses), result.value, flush=True)'
    result_is_bare "${EVERY_OUTPUT[@]}" -- "$PYTHON" -c "from gpu import *; $code"
    has "$out" "[1, 7] 2.0"
    same "$(log 'all_of("finding") | map(.rule) | [length, unique]')" '[40,["argument.leading-dimension","launch.block-size"]]'
}
