#!/usr/bin/env bats
# What cuwhy report says. report_input.bats has what it reads, report_output.bats how it writes.
# shellcheck source=tests/python/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "a log without ranks, in which only failures name the host, is read whole" {
    same "$(reported '.totals | [.processes, .errors, .failed, .fixed, .flops]' "$EARLY_LOG")" "[3,3,3,1,32768]"
    same "$(reported '[.input.bad_line_count, .first_failure.rank, (.processes | map([.rank, .state]))]' "$EARLY_LOG")" \
        '[0,1,[[0,"exited"],[1,"exited"],[2,"exited"]]]'
}

@test "a healthy run is one line, and exits 0" {
    calls 'call("cublasSgemm_v2")'
    report "$LOG"
    same "$status $out$err" "0 no findings; 0 of $(log '.[0].calls') calls failed, in 1 process"
    calls "$FAILS"
    report "$LOG"
    has "$status $out" "1 1 error; 1 of"
}

@test "findings are grouped over ranks, and the rank that failed first is named" {
    as_rank 0 'call("cublasSgemm_v2")'
    as_rank 3 "$FAILS; $FAILS"
    as_rank 1 "$FAILS"
    as_rank 2 "$FAILS; launch(grid=(0, 1, 1))"
    same "$(reported '.findings | map([.rule, .count, .ranks])' logs)" \
        '[["argument.leading-dimension",4,["1-3"]],["launch.empty-grid",1,["2"]]]'
    same "$(reported '[.totals.failed, .totals.errors, .first_failure.rank, .first_failure.next.rank]' logs)" "[5,5,3,1]"
    report logs
    same "$status" 1
    has "$out" "rank 3 on $(uname -n) (pid $(jq -s '.[0].pid' logs/3.jsonl)) failed first"
    has "$out" "error[argument.leading-dimension]: cublasSgemm_v2 failed: lda is 1"
    has "$out" "seen  4 times; ranks 1-3; on"
    has "$out" "help  pass the distance"
    lacks "$out" clocks
    sed -i 's/"host":"/&other-/' logs/1.jsonl
    report logs
    has "$out" clocks
}

@test "failures are ordered and shown by when the call was made, or else by when it was logged" {
    made 'trace(status=7, injected=False, at=9, call_time=START + 1, rank=1, fn="slow")
finding("solver.late", at=9, call_time=START + 1, rank=1, call={"fn": "slow"}, injected=False)
trace(status=7, injected=False, pid=2, at=3, call_time=START + 2, rank=2, fn="quick")
finding(pid=2, at=3, call_time=START + 2, rank=2, call={"fn": "quick"}, injected=False)
print(record("fix", at=8, call_time=START + 4, rank=1, rewrite="pad", status=0))' >log
    local order='[(.first_failure | .rank, .time % 100, .next.time % 100), .findings[0].rule, .repairs[0].first % 100]'
    same "$(reported "$order" log)" '[1,1,2,"solver.late",4]'
    same "$(reported '.processes[0] | [.first, .first_error, .last] | map(. % 100)' log)" "[1,1,9]"
    report --perfetto=trace log
    has "$out" $'failed first: error[solver.late]\n  when  2027-01-15 08:00:01.000 UTC'
    same "$(jq -c '.traceEvents | map(select(.ts).ts / 1e6 % 100) | sort' trace)" "[1,1,2,2,4]"
    has "$("$CUWHY" repro --list log)" "1  error[solver.late] slow"
    jq -c 'del(.call_time)' log >older
    same "$(reported "$order" older)" '[2,3,9,"a.b",8]'
    has "$("$CUWHY" repro --list older)" "1  error[a.b] quick"
    same "$(made 'finding(call_time="soon")' | reported '.input.bad_lines[0].reason' -)" "call_time is not a number"
}

@test "one rule at two places is two groups, each with its first and last time" {
    made 'finding(at=5); finding(at=2, line=9); finding(at=3, message="earliest")' >log
    same "$(reported '.findings | map([.place, .count, .first % 100, .last % 100, .message])' log)" \
        '[["app.c:9",1,2,2,"it failed"],["app.c:1",2,3,5,"earliest"]]'
}

@test "repeats that were only counted are added to their finding and their process, in every format" {
    made 'finding(at=1, rank=0); finding(at=2, rank=0); repeats(1000, at=5, rank=0); repeats(500, at=9, rank=0, injected=True)
finding(pid=2, at=3, rank=1); repeats(7, pid=2, at=4, rank=1, muted=True); repeats(20, pid=2, at=4, rank=1, severity="note", place=None)' >log
    report --json=json --html=html --markdown=markdown --perfetto=trace log
    same "$(jq -c '.findings | map([.place, .muted, .count, .unlogged, .injected, .first % 100, .last % 100])' json)" \
        '[["app.c:1",false,1503,1500,500,1,3],[null,false,20,20,0,4,4],["app.c:1",true,7,7,0,4,4]]'
    same "$(jq -c '[(.processes | map([.errors, .failed])), (.totals | .errors, .notes, .muted, .errors_not_in_logs), (.timeline.lanes[0].error | add)]' json)" \
        "[[[1502,1500],[1,27]],1503,20,7,0,1502]"
    for format in out html markdown; do
        has "$(<"$format")" "1,503 times, 1,500 of them counted but not logged; 500 injected; ranks 0-1"
        has "$(<"$format")" "the last one logged came 2 s later"
    done
    has "$out" "note[a.b]: f failed, and these logs hold only a count of that"
    has "$out" "when  by 2027-01-15 08:00:04.000 UTC"
    same "$(jq -c '.traceEvents | map(select(.name == "error[a.b] repeated").args.count) | sort' trace)" "[7,500,1000]"
}

@test "repeats are not added to a summary that counts them too, and alone they fail the gate" {
    made 'finding(); repeats(9); summary(calls=50, failed=10, errors=10)' >log
    same "$(reported '.totals | [.calls, .failed, .errors, .errors_not_in_logs]' log)" "[50,10,10,0]"
    report - < <(made 'repeats(9)')
    has "$status $out" "1 9 errors;"
    report - < <(made 'repeats(9, muted=True)')
    has "$status $out" "0 9 muted"
}

@test "one pid on two hosts is two processes, whose clocks may differ" {
    made 'finding(at=2); summary(at=3); finding(host="b", at=1); finding(at=0, muted=True)' >log
    same "$(reported '[.first_failure.host, (.processes | map([.host, .state]))]' log)" \
        '["b",[["a","exited"],["b","unfinished"]]]'
    report log
    has "$out" "pid 1 on a, 1 s later; the clocks of hosts may differ"
}

@test "records with no host belong to the process with that pid in the same log" {
    made 'finding(); summary(host=None, calls=5)' >a
    made 'finding(host="b")' >b.1
    made 'summary(host=None, calls=7)' >b
    made 'summary(host=None, calls=9)' >c
    same "$(reported '.processes | map([.host, .calls, .state])' a b b.1 c)" \
        '[[null,9,"exited"],["a",5,"exited"],["b",7,"exited"]]'
    same "$(cat a b b.1 | reported '[.totals.calls, .totals.errors, (.processes | map(.state))]' -)" \
        '[12,2,["exited","unknown","unknown"]]'
}

@test "--fail-on sets the gate, and muted findings pass it" {
    gates() { for level in error warning note never; do report --fail-on "$level" "$1" && printf %s "$status"; done; }
    for severity in error warning note; do made "finding(severity='$severity')" >"$severity"; done
    same "$(gates error) $(gates warning) $(gates note)" "1110 0110 0010"
    calls "$FAILS"
    same "$(gates "$LOG")" 1110
    calls --mute 'argument.*' "$FAILS"
    same "$(gates "$LOG") $(reported '[.totals.muted, .first_failure]' "$LOG")" "0000 [1,null]"
}

@test "errors that only a summary counts still fail the gate, and drops are said" {
    made 'summary(errors=2, dropped=30, dropped_traces=26)' >log
    report log
    same "$status" 1
    has "$out" "30 records could not be written to the log, including 26 traces"
    has "$out" "summaries count 2 errors that these logs do not hold"
}

@test "a failure, a repair and a poll are each counted once" {
    calls --trace --fix "$FAILS
for _ in 1, 2: gemm_ex(I8, I32, 72, transa=T, k=17, lda=17, ldb=17)"
    grep -v '"type":"summary"' "$LOG" >unfinished
    local counts='.totals | [.calls, .failed, .fixed, .errors]'
    same "$(reported "$counts" unfinished)" "$(log 'all_of("summary")[0] | [.calls, 1, 2, 1]')"
    same "$(reported "$counts" "$LOG")" "$(reported "$counts" unfinished)"
    same "$(reported '.repairs | map([.rewrite, .count, .outcome, .rule])' "$LOG")" '[["pad",2,"exact","layout.int8"]]'
    same "$(reported '.shapes.by_count | map(.calls)' "$LOG")" "[2]"
    same "$(made 'trace("cuStreamQuery", status=600, status_name="CUDA_ERROR_NOT_READY")' | reported "$counts" -)" "[1,0,0,0]"
    same "$(made 'trace("cuStreamQuery", status=700, status_name="CUDA_ERROR_ILLEGAL_ADDRESS")' | reported "$counts" -)" "[1,1,0,0]"
}

@test "a killed process is said to have no summary" {
    calls "$FAILS; import os; os.kill(os.getpid(), 9)"
    report "$LOG"
    has "$status $out" "1 1 error; 1 of 1 recorded call failed, in 1 process; 1 process has no summary"
    has "$out" "no summary in these logs: it may have been killed, or still be running"
}

@test "a job that ran out of memory fails the gate, unless it then exited with 0" {
    ulimit -c 0
    local allocate='import os; context(); raw("cuMemAlloc_v2", host([0]), 1 << 50)'
    while IFS='|' read -r ending after; do
        calls "$allocate; $ending"
        report "$LOG"
        has "$ending: $status $out" "$ending: 1 1 note;"
        has "$(tr -s ' \n' ' ' <out)" "1 process may have died of running out of memory"
        has "$out" "ran out of memory: cuMemAlloc_v2 failed: it could not allocate 1.0 PiB"
        has "$out" "then  $after"
        has "$out" "the log does not show whether this one did"
        report --fail-on never "$LOG"
        same "$status" 0
    done <<'END'
raise MemoryError|it exited with status 1,
os.abort()|it aborted,
os.kill(os.getpid(), 9)|no summary
os._exit(1)|no summary
END
    calls "$allocate"
    report "$LOG"
    has "$status $out" "0 1 note;"
    lacks "$out" "ran out of memory"
    calls --mute 'memory.*' "$allocate; exit(1)"
    report "$LOG"
    has "$status $out" "0 1 muted finding;"
}

@test "another note, or another process's bad end, is not taken for a death from lack of memory" {
    made 'finding(severity="note"); summary(at=1, exit_status=1)
finding("memory.exhausted", "note", pid=2); summary(pid=2, at=1)
summary(pid=3, at=1, exit_status=1); finding("memory.exhausted", "note", pid=3, at=60); summary(pid=3, at=61)' >log
    report log
    has "$status $out" "0 3 notes;"
    has "$out" "1 process did not exit with 0"
    lacks "$out" "of memory"
    made 'finding("cause.unknown", "note", call={"fn": "f", "status_name": "CUBLAS_STATUS_ALLOC_FAILED"})' >>log
    report log
    has "$status $out" "1 4 notes;"
    same "$(reported '.out_of_memory | map([.pid, .rule, .state, .exit_status])' log)" '[[1,"cause.unknown","exited",1]]'
}

@test "a restart with the same pid, or a count in place of the note, does not hide a lack of memory" {
    made 'for at in 1, 2, 100: finding("memory.exhausted", "note", at=at)
summary(at=3, exit_status=1); summary(at=200)
repeats(5, "memory.exhausted", "note", pid=2, at=4); summary(pid=2, at=4, aborted=True)' >log
    same "$(reported '.out_of_memory | map([.pid, .time % 100, .ended % 100, .state])' log)" '[[1,1,3,"exited"],[2,4,4,"aborted"]]'
}

@test "a lack of memory is in every format, and beside a later error that it may have caused" {
    made 'for rank in 0, 1, 2: finding("memory.exhausted", "note", pid=rank + 1, rank=rank, at=rank, host="private")
finding(pid=9, at=5); summary(pid=9, at=6, errors=1)' >log
    report --top 2 --html=html --markdown=markdown log
    has "$out" "but   rank 0 on private (pid 1) ran out of memory 5 s earlier"
    has "$out" $'and 1 more process that ran out of memory: rank 2\n'
    has "$(<html)" "<b>rank 2 on private (pid 3) ran out of memory</b>"
    has "$(<markdown)" "rank 0 (pid 1) ran out of memory"
    lacks "$(<markdown)" private
}

@test "who failed first is in doubt where errors are missing, unless the first ones were kept" {
    made 'finding(at=1); finding(pid=2, at=2); summary(pid=2, at=3, errors=5)' >log
    report log
    has "$out" "but   some errors are missing from these logs, and may have come earlier"
    made 'finding(at=1); finding(pid=2, at=2, kept=True); summary(pid=2, at=3, errors=5)' >log
    report log
    has "$out" "pid 1 on a failed first"
    lacks "$out" "may have come earlier"
}

@test "a pid that is used again after a summary is not taken to have ended" {
    made 'summary(); gemm(at=1); summary(pid=2); gemm(pid=2, at=60)' >log
    same "$(reported '.processes | map(.state)' log)" '["exited","unfinished"]'
}

@test "a flight record shows what each thread was doing, and adds no calls" {
    made 'slot(record("flight", rank=4, program="train"))
recent(9, fn="cuCtxSynchronize", phase="step"); recent(10, torn=True); slot()
for seq in 7, 8, 1, 2, 3, 4: recent(seq, status=0, args={"m": seq, "A": "0x10"})
recent(1, tid=2, fn="cuLaunchKernel", kernel={"name": "scan"}, launch={"grid": [2, 1, 1]}, status=1)
sys.stdout.write("\0" * 3_000_000)' >flight
    same "$(reported '[.totals.calls, .input.bad_line_count, (.processes[0].threads | map([.tid, .in_progress, (.last_calls | map(.seq))]))]' .)" \
        '[0,0,[[1,true,[3,4,7,8,9]],[2,false,[1]]]]'
    report flight
    has "$out" "rank 4 on a (pid 1), train: no summary in these logs"
    has "$out" "no log, only the flight records of 1 process"
    has "$out" "1 was inside a call, which began 2027-01-15 08:00:09.000 UTC, in phase step"
    has "$out" $'cublasSgemm_v2(m=8) = 0\n        cuCtxSynchronize() has not returned'
    has "$out" "cuLaunchKernel(scan, grid=2x1x1) = 1"
}

@test "a flight record says how its process ended" {
    made 'slot(record("flight", aborted=True)); recent(99, status=0)
slot(record("flight", pid=2, aborted=False, exit_status=0)); recent(99, pid=2, status=0)' >flight
    same "$(reported '.processes | map(.state)' flight)" '["aborted","exited"]'
    report flight
    has "$out" "pid 1 on a: aborted"
    lacks "$out" "pid 2"
    sed -i 's/"exit_status":0/"exit_status":3/' flight
    report flight
    has "$out" "pid 2 on a: exited with status 3"
}

@test "shapes are ranked by count and by FLOPs, and kernels by launches" {
    calls --trace 'call("cublasCgemm_v2"); call("cublasDgemmStridedBatched", batchCount=2)
for _ in range(3): call("cublasSgemm_v2", m=2, n=3, k=4); launch()'
    same "$(reported '.shapes.by_count[0] | [.fn, .type, .m, .n, .k, .calls, .flops]' "$LOG")" '["cublasSgemm_v2","f32",2,3,4,3,144]'
    same "$(reported '.shapes.by_flops | map([.type, .flops])' "$LOG")" '[["c32",32768],["f64",16384],["f32",144]]'
    same "$(reported '.shapes | [(.kernels | map([.kernel, .calls])), (.by_count | length), .approximate]' --top 1 "$LOG")" '[[["work",3]],1,false]'
}

@test "a sampled record stands for its calls, in shapes, phases and the timeline" {
    made 'for at in range(3): gemm(at=at, sampled=10, flops=7, duration_ns=10**8, phase="forward")
gemm(at=4, phase="backward"); finding(at=5, phase="backward")' >log
    same "$(reported '.shapes.by_count[0] | [.calls, .flops, .host_seconds]' log)" "[31,8402,3]"
    same "$(reported '.phases | map([.name, .calls, .flops, .errors, .last - .first])' log)" '[["forward",30,210,0,2],["backward",1,8192,1,1]]'
    same "$(reported '.timeline | [.buckets <= 256, (.lanes[0] | (.calls | add), (.error | add))]' log)" "[true,31,1]"
}

@test "shapes that miss tensor-core alignment say what to pad" {
    calls --trace 'gemm_ex(F16, F16, m=15, lda=15); gemm_ex(F16, F16, n=15); gemm_ex(BF16, BF16, n=12, transb=T)
gemm_ex(compute=77, k=10, ldb=10); gemm_ex(k=9, ldb=9); gemm_ex(I8, I32, 72, transa=T, m=4, k=8, ldb=8)'
    same "$(reported '.shapes.misaligned | map([.type, .pad])' "$LOG")" \
        '[["f16",{"m":16,"lda":16}],["bf16",{"n":16}],["tf32",{"k":12,"ldb":12}],["int8",{"k":16,"ldb":16}]]'
    report "$LOG"
    has "$out" "alignment: 4 calls"
    has "$out" "pad m 15 to 16, lda 15 to 16"
}

@test "cublasLtMatmul's shape is judged too" {
    made 'for n, k, ldb in (7, 64, 64), (8, 100, 100), (12, 64, 12):
    shape = dict(m=32, n=n, k=k, batch=2, type="CUDA_R_16F", lda=k, ldb=ldb, ldc=32)
    trace("cublasLtMatmul", {"A": "0x1"}, shape=shape)' >log
    same "$(reported '.shapes.misaligned | map([.flops, .pad])' log)" \
        '[[102400,{"k":104,"lda":104,"ldb":104}],[98304,{"n":16,"ldb":16}]]'
}

@test "past its limits the report says so, and its totals stay exact" {
    made 'for i in range(12000):
    who = dict(pid=i + 1, at=i / 100, phase=str(i))
    gemm(m=i + 1, flops=1, **who); gemm(n=5, flops=2, **who); finding(line=i + 1, **who)
for i in range(12000): summary(pid=i + 1, at=121, calls=2, errors=1)' >log
    "$CUWHY" report --json=json --html=html log >text || true
    same "$(jq -c '.totals | [.calls, .errors, .flops, .more_processes]' json)" "[24000,12000,36000,true]"
    same "$(jq -c '[(.findings | map(.count) | add), (.processes | map(.state) | unique), .shapes.by_count[0].calls, (.approximations | length)]' json)" \
        '[12000,["exited"],12000,4]'
    same "$(jq -c '.timeline.lanes | [length, (map(.calls // [] | add) | add)]' json)" "[65,24000]"
    has "$(<text)" "top shapes by count (approximate)"
}
