#!/usr/bin/env bats
# The Prometheus textfile.
# shellcheck source=tests/telemetry.bash
source "$BATS_TEST_DIRNAME/../telemetry.bash"

series() { grep -E "^cuwhy_$1" job.prom | sed 's/source="job",\?//'; }

EVENTFUL=(--fix --inject 'cublasDgemm:status=13:if=n>8' '
for _ in range(3): call("cublasSgemm_v2")
for _ in range(2): call("cublasSgemm_v2", lda=1)
call("cublasDgemm_v2"); launch(grid=(0, 1, 1)); raw("cuMemAlloc_v2", host([0]), 1 << 50)')

# Every typed BLAS function fails once.
MANY_FAILURES=(--inject 'cublas[SDCZ]*_v2*:status=7' '
for name, (_, parameters) in SIGNATURES.items():
    if name[:6] == "cublas" and name[6] in "SDCZ" and "_v2" in name: raw(name, *[0] * len(parameters))')

@test "it counts calls, FLOPs, failures, findings and repairs" {
    local before=$EPOCHSECONDS
    calls --metrics job.prom --mute launch.empty-grid "${EVENTFUL[@]}"
    same "$(series '(calls.*gemm|flops|failures|findings|repairs.*[1-9]$|dropped|running)' | LC_ALL=C sort)" \
        'cuwhy_calls_total{function="cublasDgemm_v2"} 1
cuwhy_calls_total{function="cublasSgemm_v2"} 5
cuwhy_dropped_records_total{kind="other"} 0
cuwhy_dropped_records_total{kind="trace"} 0
cuwhy_failures_total{function="cuLaunchKernel",status="CUDA_ERROR_INVALID_VALUE",rule="launch.empty-grid"} 1
cuwhy_failures_total{function="cuMemAlloc_v2",status="CUDA_ERROR_OUT_OF_MEMORY",rule="memory.exhausted"} 1
cuwhy_failures_total{function="cublasSgemm_v2",status="CUBLAS_STATUS_INVALID_VALUE",rule="argument.leading-dimension"} 2
cuwhy_findings_total{severity="error"} 2
cuwhy_findings_total{severity="note"} 1
cuwhy_findings_total{severity="warning"} 0
cuwhy_flops_total{function="cublasDgemm_v2"} 8192
cuwhy_flops_total{function="cublasSgemm_v2"} 24576
cuwhy_repairs_total{rewrite="tile"} 1
cuwhy_running{} 0'
    same "$(metric calls) $(metric failures) $(metric repairs)" "$(log 'last | "\(.calls) \(.failed) \(.fixed)"')"
    has "$(series info)" "version=\"$("$CUWHY" --version | cut -d ' ' -f 2)\"} 1"
    (($(metric update_time) >= before - 1 && $(metric update_time) <= EPOCHSECONDS))
}

@test "under --check a failed call counts once, and a finding without a failure not at all" {
    calls --metrics job.prom --check 'call("cublasSgemm_v2", A=device([NAN])); call("cublasSgemm_v2", lda=1)
call("cublasSgemm_v2", A=host([0] * 256), ldb=1)'
    same "$(metric failures) $(metric findings)" "2 $(log 'all_of("finding") | length')"
    option_acts --check
}

@test "counts are exact across threads, also those that have ended, and need no log" {
    capture "$CUWHY" --metrics job.prom "$JOB" threads=16 mix=5000 threads=4 pass=1000
    same "$(metric 'calls.*Layout') $(metric 'calls.*gemm') $(metric failures) $(metric 'findings.*error')" "83840 160 160 160"
}

@test "a forked child counts from 0, in a file of its own" {
    start_job --metrics %p.prom "$JOB" pass=5 fail=2 fork pass=3 fail=1
    finish "$pid"
    mv "$pid.prom" parent
    same "$(metric calls parent) $(metric failures parent) $(metric calls ./*.prom) $(metric failures ./*.prom)" "11 3 4 1"
}

@test "a child that never calls CUDA leaves its parent's file alone" {
    calls --metrics job.prom 'import os, sys, time; launch()
while not os.path.exists("job.prom"): time.sleep(0.01)
if not os.fork(): sys.exit()
os.wait(); print(open("job.prom").read())'
    has "$out" 'cuwhy_running{source="job"} 1'
}

@test "it follows a running job, and stands still after a kill" {
    start_job --metrics job.prom "$JOB" pass=1 await=more fail=3 await=resume
    eventually gives 1 metric running
    touch more
    eventually gives 3 metric failures
    kill -9 "$pid" && finish "$pid"
    same "$(metric running) $(metric calls)" "1 4"
}

@test "it is rewritten while a job is idle, also where the thread that called CUDA has ended" {
    start_job --metrics idle.prom "$JOB" pass=1 await=resume
    start_job --metrics job.prom "$JOB" threads=1 pass=1 touch=paused await=resume
    until_paused
    local paused=$EPOCHSECONDS
    updated() { (($(metric update_time "$1") > paused + 2)) || { echo "$1 stands still" && false; }; }
    eventually updated idle.prom
    PATIENCE=4 eventually updated job.prom
}

@test "an abort is an ending" {
    capture "$CUWHY" --metrics job.prom "$JOB" fail=1 abort
    same "$status $(metric running) $(metric failures)" "134 0 1"
}

@test "it is readable by all, whatever the umask" {
    umask 077
    capture "$CUWHY" --metrics job.prom "$JOB" pass=1
    same "$(stat -c %a job.prom)" 644
}

@test "it is replaced and never rewritten, and no other .prom file appears" {
    mkdir collected
    start_job --metrics collected/job.prom "$JOB" fail=1 await=resume fail=1
    eventually gives 1 metric failures collected/job.prom
    ln collected/job.prom held
    resume
    same "$(metric failures held) $(metric failures collected/job.prom) $(ls -A collected)" "1 2 job.prom"
    needs strace
    strace -f -o calls -e trace=%file true || skip "strace is not allowed here"
    capture strace -f -o calls -e trace=%file "$CUWHY" --metrics job.prom "$JOB" fail=1
    same "$(grep -cE 'open.*\.prom"' calls)" 0
    grep -qE 'rename.*/job\.prom"' calls
}

@test "odd names are escaped" {
    cp "$JOB" $'a"b\\c\nd\xff'
    capture "$CUWHY" --metrics $'e"f\\g\né\xfe.prom' $'./a"b\\c\nd\xff' fail=1
    has "$(grep ^cuwhy_info ./*.prom)" $'{source="e\\"f\\\\g\\né\xef\xbf\xbd",program="a\\"b\\\\c\\nd\xef\xbf\xbd",'
    needs promtool
    cat ./*.prom | promtool check metrics
}

@test "past 256 kinds of failure the rest are other, and the total stays right" {
    calls --metrics job.prom "${MANY_FAILURES[@]}"
    local failed
    failed=$(log last.failed)
    same "$status $((failed > 257)) $(series failures | wc -l) $(metric failures)" "0 1 257 $failed"
    same "$(series 'failures.*"other"')" "cuwhy_failures_total{function=\"other\",status=\"other\",rule=\"other\"} $((failed - 256))"
    same "$(series '' | sed 's/ [^ ]*$//' | sort | uniq -d)" ""
}

@test "statuses without a name make no duplicate series" {
    capture "$CUWHY" --metrics job.prom --inject cublasSgemm:status=77:if=m==1 --inject cublasSgemm:status=78:if=m==2 "$JOB" fail=2
    same "$status $(metric failures) $(series '' | sed 's/ [^ ]*$//' | sort | uniq -d)" "0 2 "
}

@test "shapes, kernels and phases add no series" {
    local each='C.CDLL(None).cuwhy_set_phase(b"p%d" % i); call("cublasSgemm_v2", m=i); launch(f=kernel(name=f"k{i}"), grid=(0, i, 1))'
    calls --metrics job.prom "i = 1; $each"
    local few
    few=$(series '' | sed 's/ [^ ]*$//')
    calls --metrics job.prom $'\n'"for i in range(1, 17): $each"
    same "$(metric failures) $(metric 'calls.*gemm')" "16 16"
    same "$(series '' | sed 's/ [^ ]*$//')" "$few"
}

@test "a file that cannot be written costs one warning, and a link or a FIFO is left alone" {
    ln -s target link.prom
    mkfifo fifo.prom
    for name in absent/job.prom link.prom fifo.prom; do
        capture timeout "$PATIENCE" "$CUWHY" --metrics "$name" "$JOB" fail=1 exit=7
        same "$status $(grep -c 'cannot write the metrics' <<<"$err")" "7 1"
    done
    [[ -L link.prom && -p fifo.prom ]]
    same "$(echo *)" "err fifo.prom link.prom out"
}

@test "promtool accepts the file of a healthy job, and of an eventful one" {
    needs promtool
    capture "$CUWHY" --metrics job.prom "$JOB" pass=1
    same "$(promtool check metrics <job.prom 2>&1; echo $?)" 0
    RANK=3 calls --metrics job.prom "${EVENTFUL[@]}"
    same "$(promtool check metrics <job.prom 2>&1; echo $?)" 0
}

@test "a forked child never takes its parent's file" {
    start_job --metrics job.prom "$JOB" pass=5 fail=2 fork pass=3
    finish "$pid"
    same "$(metric calls) $(metric failures) $(metric calls job-*.prom)" "10 2 3"
}

@test "a failure inside a call is not counted as a call of the program's" {
    calls --metrics job.prom 'call("cusolverDnSgetrf", n=0)'
    same "$(metric 'calls.*Sgetrf')|$(metric 'calls.*Launch')" "1|"
}
