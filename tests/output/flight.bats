#!/usr/bin/env bats
# What is left of a process that was killed, crashed or hangs.
# shellcheck source=tests/telemetry.bash
source "$BATS_TEST_DIRNAME/../telemetry.bash"

# flight FILTER [FILE]: as `records`. `calls` are in their threads' order.
flight() {
    grep -av '^[^{]' "${2:-job.flight}" | records "def calls: all_of(\"recent\") | sort_by(.tid, .seq); $1"
}

last_call_reported() { report '.processes[0] | [.state, (.threads[0] | .in_progress, (.last_calls | last.call | split("(")[0]))]' "$1"; }

@test "after kill -9 at any moment, each failure that had returned is in the log and the flight record" {
    for options in "" "--trace --metrics job.prom"; do
        rm -f out "$LOG" job.flight
        # shellcheck disable=SC2086
        start_job --log "$LOG" --flight job.flight $options "$JOB" fail-for-ever
        eventually grep -qx 1200 out
        kill -9 "$pid" && finish "$pid"
        local returned
        returned=$(tail -n 1 out)
        same "$status $(head -n "$(wc -l <"$LOG")" "$LOG" | records "[all_of(\"finding\")[].call.args.m, 0][:$returned / 2] == [range(2; $returned + 1; 2)]")" "137 true"
        same "$(flight "calls | map(select(.args.m == $returned).status)")" "[1]"
        same "$(flight "calls | numbers | last - $returned | . >= 0 and . <= 2")" true
    done
}

@test "after a kill it holds the last 64 calls, in lines of 1024 bytes, for its owner alone" {
    capture "$CUWHY" --flight job.flight "$JOB" pass=199 phase=last fail=1 kill
    same "$status $(flight '[(calls | numbers | span), (calls | last | .fn, .status, .phase), (first | .type, .program, has("aborted"))]')" \
        '137 ["137..200","cublasSgemm_v2",1,"last","flight","job",false]'
    same "$(LC_ALL=C awk '{ print length }' job.flight | uniq) $(stat -c '%a %s' job.flight)" "1023 600 $((65 * 1024))"
}

@test "after a segfault the call in progress has no status" {
    capture "$CUWHY" --flight job.flight "$JOB" pass=2 segfault
    same "$status $(flight 'calls | map([.args.rows, .status])')" "139 [[1,0],[2,0],[3,null]]"
}

@test "a thread that hangs inside a call is seen there, while the process lives" {
    start_job --flight job.flight "$JOB" fail=1 threads=1 hang
    eventually test -e hanging
    same "$(flight "calls | map([.tid == $pid, .fn, .status]) | sort")" \
        '[[false,"cublasLtMatrixLayoutCreate",null],[true,"cublasSgemm_v2",1]]'
}

@test "cuwhy report shows the last call after a kill, after a segfault and during a hang" {
    capture "$CUWHY" --flight killed.flight "$JOB" pass=100 fail=1 kill
    same "$(last_call_reported killed.flight)" '["unfinished",false,"cublasSgemm_v2"]'
    capture "$CUWHY" --flight crashed.flight "$JOB" fail=100 segfault
    same "$(last_call_reported crashed.flight)" '["unfinished",true,"cublasLtMatrixLayoutCreate"]'
    start_job --flight hung.flight "$JOB" fail=1 hang
    eventually test -e hanging
    same "$(last_call_reported hung.flight)" '["unfinished",true,"cublasLtMatrixLayoutCreate"]'
    capture "$CUWHY" report hung.flight
    [[ $(tr -s ' \n' ' ' <<<"$out") == *"cublasLtMatrixLayoutCreate("*"rows=2"*") has not returned"* ]]
}

@test "its first line says how the program ended" {
    capture "$CUWHY" --flight exited.flight "$JOB" pass=1 exit=7
    same "$(flight 'first | [.aborted, .exit_status]' exited.flight)" "[false,7]"
    capture "$CUWHY" --flight aborted.flight "$JOB" pass=1 abort
    same "$(flight 'first | [.aborted, .exit_status]' aborted.flight)" "[true,null]"
}

@test "each thread has its own 64 calls, and one that has ended leaves its room to the next" {
    capture "$CUWHY" --flight job.flight "$JOB" threads=8 pass=100 threads=8 pass=300 kill
    same "$(flight 'calls | group_by(.tid) | map(numbers | span) | [length, unique]')" '[8,["237..300"]]'
    same "$(stat -c %s job.flight)" $(((1 + 8 * 64) * 1024))
}

@test "launches have their kernel and configuration, whatever is traced" {
    cuwhy --flight job.flight --trace-only cublasSgemm --trace-sample 1000 "$PROGRAMS/steady" 20
    same "$(flight 'calls | map(select(.launch))[-5:] | map("\(.kernel.name) \(.launch.grid[0])") | join(", ")')" \
        "step<1> 1, step<2> 2, step<3> 3, step<4> 4, direct 5"
}

@test "a launch that failed has its kernel's name" {
    calls --flight job.flight 'launch(f=kernel(name="refused"), block=(2048, 1, 1))'
    same "$(flight 'calls | last | [.fn, .status, .kernel.name]')" '["cuLaunchKernel",1,"refused"]'
}

@test "a kernel's first launch has its name while it is in progress" {
    calls --flight job.flight 'context()
module = made("cuModuleLoadData", ptx(name="fatal").replace(b"()", b"(.param .u32 p)"))
raw("cuLaunchKernel", made("cuModuleGetFunction", module, b"fatal"), 1, 1, 1, 1, 1, 1, 0, 0, host([8], "Q"), 0)'
    same "$status $(flight 'calls | last | [.fn, .status, .kernel.name]')" '139 ["cuLaunchKernel",null,"fatal"]'
}

@test "a call stays on record where its kernel's name, its arguments or its phase are too long" {
    calls --flight job.flight 'launch(f=kernel(name="k" * 3000)); C.CDLL(None).cuwhy_set_phase(b"\1" * 200); gemm_ex()'
    same "$(flight 'calls | map(select(.fn | test("Launch|Gemm")) | [.fn, .status])')" '[["cuLaunchKernel",0],["cublasGemmEx",0]]'
    same "$(flight 'first.exit_status') $(LC_ALL=C awk '{ print length }' job.flight | uniq)" "0 1023"
}

@test "a file that exists is never reused, nor a link followed" {
    capture "$CUWHY" --flight job.flight "$JOB" pass=1 kill
    cp job.flight before
    start_job --flight job.flight "$JOB" pass=2
    finish "$pid"
    cmp before job.flight
    same "$(flight 'calls | numbers' "job.flight.$pid")" "[1,2]"
    ln -s absent link.flight
    start_job --flight link.flight "$JOB" pass=1
    finish "$pid"
    [[ ! -e absent && -s link.flight.$pid ]]
}

@test "a forked child has a file of its own, with or without %p, and leaves its parent's alone" {
    for name in job.flight %p.flight; do
        mkdir "$WORK/in-$name" && cd "$WORK/in-$name"
        start_job --flight "$name" "$JOB" pass=2 fork pass=3
        finish "$pid"
        same "$(for file in *; do flight "[(map(.pid == $pid, (.tid // .pid) == .pid) | unique), (calls | numbers | span)]" "$file"; done | sort | xargs)" \
            "[[false,true],3..5] [[true],1..5]"
    done
}

@test "a folder that is missing, or a file that is deleted, costs one warning at most" {
    capture "$CUWHY" --flight absent/job.flight "$JOB" threads=4 pass=10 exit=7
    same "$status $(grep -c 'cannot write the flight record' <<<"$err")" "7 1"
    capture "$CUWHY" --flight job.flight "$JOB" pass=1 remove=job.flight threads=4 pass=10 pass=100 exit=7
    same "$status $(grep -c 'cannot write the flight record' <<<"$err")" "7 1"
}
