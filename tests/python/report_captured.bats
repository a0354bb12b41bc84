#!/usr/bin/env bats
# cuwhy report and repro on a job's captured output, where the records lie among other text.
# shellcheck source=tests/python/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

captured() { "$PYTHON" "$ROOT/tests/python/captured.py" "$@"; }

# The whole report, but for the number of files.
content() { reported 'del(.input.files)' "$@"; }

# Two ranks' logs, with records that are longer than any piece and text that needs escaping.
two_ranks() {
    as_rank 0 --trace "call('cublasSgemm_v2'); $FAILS"
    as_rank 1 --trace "gemm_ex(a=F16, b=F32); $FAILS"
    for rank in 0 1; do
        jq -c 'select(.fn // "" | test("^cu[A-Z]") | not) |
            if .message then .message += " \"é\" <a\\b>" | .future = "x" * 40000 else . end' \
            "logs/$rank.jsonl" >whole && mv whole "logs/$rank.jsonl"
    done
}

@test "each launcher's, runtime's and shipper's form gives the same report and the same repro" {
    two_ranks
    local expected listed
    expected=$(content logs) listed=$("$CUWHY" repro --list logs)
    same "$(jq -c '[.totals.errors, .totals.processes]' <<<"$expected")" "[3,2]"
    has "$listed" "error[type.combination] cublasGemmEx"
    for form in $(captured); do
        mkdir "$form" && captured "$form" logs/* >"$form/job.out"
        same "$form $(content "$form")" "$form $expected"
        same "$form $("$CUWHY" repro --list "$form" 2>&1)" "$form $listed"
    done
    [[ -s docker/job.out ]]
}

@test "the output of a real mpirun --tag-output gives the same report" {
    [[ $(mpirun --version 2>&1) == *"Open MPI"* ]] || skip "needs Open MPI's mpirun"
    two_ranks
    TMPDIR=$WORK timeout 60 mpirun --allow-run-as-root --oversubscribe --bind-to none --host localhost:2 \
        --mca plm isolated --mca oob_tcp_if_include lo --tag-output \
        -n 1 cat logs/0.jsonl : -n 1 cat logs/1.jsonl >tagged
    has "$(<tagged)" "]<stdout>:x"
    same "$(content tagged)" "$(content logs)"
}

@test "records are found after any amount of other output, also on a progress bar's line" {
    mkdir prose bar wrapped
    { seq -f 'step %.0f of the job' 300000 && cat "$EARLY_LOG"; } >prose/job.out
    same "$(content prose)" "$(content "$EARLY_LOG")"
    { seq -f 'step %.0f of the job' 300000 | tr '\n' '\r' && cat "$EARLY_LOG"; } >bar/job.out
    same "$(reported 'del(.input)' bar)" "$(reported 'del(.input)' "$EARLY_LOG")"
    PYTHONPATH=$ROOT/tests/python "$PYTHON" -c 'import sys, captured
for line in open(sys.argv[1]):
    bar = "#" * (16384 * 70 - 2) if "finding" in line else ""
    sys.stdout.writelines(captured.docker(0, bar + line[:-1]))' "$EARLY_LOG" >wrapped/job.out
    same "$(content wrapped)" "$(content "$EARLY_LOG")"
}

@test "a cut record among other output is a bad line at its own number, and the other output is not" {
    made 'print("starting"); print(); print("a: " + record("summary")[:50]); print("working"); finding()' >job.out
    same "$(reported '[.totals.errors, (.input.bad_lines | map(.line))]' job.out)" "[1,[3]]"
    made 'finding(); summary(future="x" * 20000)' >log
    captured docker log | head -n -1 >killed
    same "$(reported '[.totals.errors, (.input.bad_lines | map([.line, .reason]))]' killed)" '[1,[[4,"it is cut short"]]]'
}

@test "srun's pieces are joined after a tool has replaced the characters that were cut" {
    made 'finding()' | jq -c '.advice = "€" * 900' >log
    captured srun log | "$PYTHON" -c 'import sys
sys.stdout.buffer.write(sys.stdin.buffer.read().decode(errors="replace").encode())' >job.out
    has "$(<job.out)" $'\xef\xbf\xbd'
    same "$(reported '[.totals.errors, .input.bad_line_count]' job.out)" "[1,0]"
}

@test "a large capture gives the same on several cores, with the right line numbers" {
    made 'for i in range(12000):
    gemm(m=8 + i % 7, at=i / 1000)
    if i % 5000 == 0: finding(at=i / 1000); print(record("summary")[:50])' >log
    captured kubectl log >job.out
    same "$(reported 'del(.input)' job.out)" "$(reported 'del(.input)' log)"
    same "$(reported '.input.bad_lines | map(.line)' job.out)" "[6,10010,20014]"
}

@test "pieces that never end a line take bounded memory" {
    "$PYTHON" -c 'import sys
for turn in range(8):
    sys.stdout.writelines(f"{rank}: " + "x" * 1021 + "\"v\"\n" for rank in range(20000))' >job.out
    made 'finding()' >>job.out
    capture "$PYTHON" -c 'import resource, subprocess, sys
subprocess.call(sys.argv[1:]); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' "$CUWHY" report job.out
    has "$out" "1 error;"
    (($(tail -n 1 out) < 100000))
}
