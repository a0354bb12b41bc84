#!/usr/bin/env bats
# cuwhy left on for every job: what it costs a healthy one, and the real tools around it.
# shellcheck source=tests/telemetry.bash
source "$BATS_TEST_DIRNAME/../telemetry.bash"

EVERY_OPTION=(--log files/%p.jsonl --log-size 1M --log-keep 2 --trace --trace-only 'cu*' --trace-sample 2
    --flight files/%p.flight --metrics files/%p.prom --check --fix --mute handle.null --inject cublasSgemm:status=3)

needs_strace() {
    needs strace
    strace -f -o /dev/null true 2>/dev/null || skip "strace is not allowed here"
}

# The system calls of the thread that runs the loop, and the number of threads that were started.
cost_of_loop() {
    strace -f -o calls "$@" "$PROGRAMS/steady" 2000
    awk '/clone3?\(/ { threads++ } /"loop ends"/ { looping = ""; ended = 1 }
        $1 == looping && !/resumed>/ { print } /"loop begins"/ { looping = $1 }
        END { if (ended) print threads + 0, "threads" }' calls | head -n 20
}

# serve NAME COMMAND...: starts a server on a free port of loopback, and sets $address.
serve() {
    start "${@:2}" --web.listen-address=127.0.0.1:0 &>"$1.log"
    eventually grep -qE 'Listening on.*127\.0\.0\.1:[1-9]' "$1.log"
    address=$(grep 'Listening on' "$1.log" | grep -oE '127\.0\.0\.1:[1-9][0-9]*' | head -n 1)
}

# query EXPRESSION: each result's source and value.
query() {
    promtool query instant -o json "http://$address" "$1" | jq -r 'map("\(.metric.source)=\(.value[1])") | sort | join(" ")'
}

@test "with every option set, a process that never uses CUDA has no file, output or thread" {
    mkdir files
    local programs=("$JOB phase=idle threads=2 phase=still fork" "ls /proc/self/fd")
    for program in "${programs[@]}"; do
        # shellcheck disable=SC2086
        capture $program
        local bare="$status|$out|$err"
        # shellcheck disable=SC2086
        capture "$CUWHY" "${EVERY_OPTION[@]}" $program
        same "$status|$out|$err" "$bare"
    done
    capture "$CUWHY" "${EVERY_OPTION[@]}" "$PYTHON" -c 'import ctypes, os
ctypes.CDLL(None).cuwhy_set_phase(b"idle"); print(len(os.listdir("/proc/self/task")), flush=True); os.abort()'
    same "$status $out$err" "134 1"
    CUWHY_LOG_SIZE=bad capture env LD_PRELOAD="$LIBCUWHY" true
    same "$status $out$err$(ls -A files)" "0 "
}

@test "successful GEMMs and launches make no system call, and only --metrics starts a thread" {
    unsanitized_only
    standins_only "the real driver makes system calls of its own"
    needs_strace
    same "$(cost_of_loop)" "0 threads"
    same "$(cost_of_loop "$CUWHY")" "0 threads"
    same "$(cost_of_loop "$CUWHY" --log "$LOG" --flight job.flight)" "0 threads"
    same "$(cost_of_loop "$CUWHY" --metrics job.prom)" "1 threads"
    same "$(metric 'calls.*gemm') $(metric 'calls.*Launch') $(metric flops)" "2001 10005 96048"
}

@test "a main thread that ends with pthread_exit still ends the process, with all its records" {
    not_under thread "the sanitizer's own thread never ends"
    start_job --log "$LOG" --trace --metrics job.prom --flight job.flight "$JOB" threads=2 pass=1500 mix=1500 pthread_exit
    finish "$pid"
    same "$status $(log '[(all_of("call") | length), last.calls, last.exit_status]') $(metric running) $(metric calls)" \
        "0 [4500,4500,0] 0 4500"
    start_job --metrics job.prom "$JOB" threads=1 pass=1 pthread_exit
    finish "$pid"
    same "$status $(metric running) $(metric calls)" "0 0 1"
}

@test "pthread_exit ends the process though its log is stalled" {
    not_under thread "the sanitizer's own thread never ends"
    mkfifo pipe
    start_job --log pipe "$JOB" fail=1 pthread_exit
    finish "$pid"
    same "$status" 0
    preload_acts
}

@test "cuwhy's thread takes none of the program's signals" {
    calls --metrics job.prom 'import glob, time
launch()
def masks(): return [open(task + "/status").read().split("SigBlk:")[1].split()[0] for task in glob.glob("/proc/self/task/*") if open(task + "/comm").read() == "cuwhy\n"]
while not Path("job.prom").exists(): time.sleep(0.01)
print([[n for n in range(1, 32) if not int(mask, 16) >> n - 1 & 1] for mask in masks()])'
    same "$out" "[[9, 19]]"
}

@test "Prometheus, scraping node_exporter, has the failures of two running jobs, and alerts on them" {
    needs prometheus prometheus-node-exporter promtool
    mkdir collected
    RANK=0 start_job --metrics collected/train.prom "$JOB" pass=10 fail=3 await=more fail=2 await=resume
    local train=$pid
    start_job --metrics collected/serve.prom "$JOB" fail=1 await=resume
    serve exporter prometheus-node-exporter --collector.disable-defaults --collector.textfile \
        --collector.textfile.directory=collected
    cat >prometheus.yml <<<"
global: {scrape_interval: 200ms, evaluation_interval: 200ms}
rule_files: ['$ROOT/examples/alerts.yml']
scrape_configs: [{job_name: node, static_configs: [{targets: ['$address']}]}]"
    serve prometheus prometheus --config.file=prometheus.yml --storage.tsdb.path=data
    eventually gives "serve=1 train=3" query 'cuwhy_failures_total{function="cublasSgemm_v2",rule="handle.null"}'
    same "$(query cuwhy_running) $(query node_textfile_scrape_error)" "serve=1 train=1 null=0"
    eventually gives "serve=1 train=1" query 'ALERTS{alertname="CuwhyErrors",alertstate="firing"}'
    touch more
    eventually gives "train=5" query 'cuwhy_failures_total{rank="0"}'
    kill -0 "$train"
    touch resume
    eventually gives "serve=0 train=0" query cuwhy_running
}

@test "promtool accepts the alerts, and they fire when they should" {
    needs promtool
    promtool check rules "$ROOT/examples/alerts.yml"
    promtool test rules "$ROOT/tests/output/alerts_test.yml"
}

@test "of four ranks under mpirun, the report names the one that failed" {
    not_under thread "Open MPI has races of its own"
    needs mpirun
    [[ $(mpirun --version 2>&1) == *"Open MPI"* ]] || skip "this mpirun is not Open MPI's"
    mkdir logs
    # mpirun itself is under cuwhy too, as it is where LD_PRELOAD is set for every job.
    TMPDIR=$WORK capture timeout "$PATIENCE" "$CUWHY" --log logs/%h-%r.jsonl --flight logs/%h-%r.flight \
        mpirun --allow-run-as-root --oversubscribe --bind-to none --host localhost:4 \
        --mca plm isolated --mca oob_tcp_if_include lo \
        -n 2 "$JOB" pass=5 : -n 1 "$JOB" pass=5 fail=2 : -n 1 "$JOB" pass=5
    same "$status $(echo logs/*)" "0 $(echo "logs/$(uname -n)"-{0..3}.{flight,jsonl})"
    same "$(report '[.first_failure.rank, .findings[].ranks, (.processes | map([.rank, .failed]))]' logs)" \
        '[2,["2"],[[0,0],[1,0],[2,2],[3,0]]]'
    capture "$CUWHY" report logs
    same "$status $(grep -c 'rank 2.* failed first' <<<"$out")" "1 1"
}
