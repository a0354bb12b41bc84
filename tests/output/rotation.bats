#!/usr/bin/env bats
# The first findings of a process outlive the rotation of its log. logs.bats has rotation itself.
# shellcheck source=tests/telemetry.bash
source "$BATS_TEST_DIRNAME/../telemetry.bash"

CAUSE='call("cublasSgemm_v2", lda=1)'
STORM=$'\nfor _ in range(200): call("cublasSgemm_v2", handle=0)\n'

# storm [OPTION...] CODE: into logs/log, with a cap that a few failures fill.
storm() {
    mkdir -p logs
    capture "$CUWHY" --log logs/log --log-size 32K "${@:1:$#-1}" "$PYTHON" -c "from gpu import *; ${!#}"
    lacks "$err" 'File "<string>"'
}

rules_in() { records 'all_of("finding") | map(.rule) | unique' "$@"; }
kept_rules() { records 'all_of("finding") | map(.rule) | group_by(.) | map([first, length])' logs/log.first; }

@test "the cause of a storm is reported and reproduced after its log has gone, also with --log-keep 0" {
    for keep in 3 0; do
        rm -rf logs
        storm --log-keep "$keep" "$CAUSE$STORM"
        same "$(find logs -type f ! -name '*.first' -exec cat {} + | rules_in)" '["handle.null"]'
        same "$(kept_rules)" '[["argument.leading-dimension",1],["handle.null",1]]'
        same "$(report '[.first_failure | .rule, .certain] + [.totals.errors, .input.bad_line_count]' logs)" \
            '["argument.leading-dimension",true,201,0]'
        capture "$CUWHY" repro logs
        has "$status $out" "0 /* cublasSgemm_v2 returned"
        has "$out" "cause    argument.leading-dimension"
    done
}

@test "a record that is in both files counts once, in any order and from stdin" {
    storm --log-keep 1000 "$CAUSE$STORM"$'import os; os.kill(os.getpid(), 9)'
    same "$(cat logs/* | records 'all_of("finding") | length')" 203
    local counts='[.totals.errors, .totals.failed, (.findings | map(.count)), .input.skipped_files]'
    same "$(report "$counts" logs)" "[201,201,[1,200],[]]"
    same "$(cat logs/* | report "$counts" -)" "[201,201,[1,200],[]]"
    gzip logs/log.first
    same "$(report "$counts" logs)" "[201,201,[1,200],[]]"
    capture "$CUWHY" repro --list logs
    same "$(grep -v cannot out)" "  1  error[argument.leading-dimension] cublasSgemm_v2 = 7
  2  error[handle.null] cublasSgemm_v2 = 1, 200 times"
}

@test "a log that has not been rotated gives the same report with and without FILE.first" {
    storm "$CAUSE"
    same "$(echo logs/*) $(records 'map(.type)' logs/log.first)" 'logs/log logs/log.first ["call","finding","summary"]'
    cmp logs/log logs/log.first
    same "$(report 'del(.input.files)' logs)" "$(report 'del(.input.files)' logs/log)"
}

@test "in a shared log, the findings and the end of a process outlive another's storm" {
    storm --log-keep 0 'context(); raw("cuMemAlloc_v2", host([0]), 1 << 50)'
    storm --log-keep 0 "$CAUSE; import os; os.kill(os.getpid(), 9)"
    capture "$CUWHY" --log logs/log --log-size 32K --log-keep 0 "$JOB" fork fork fail=200
    lacks "$(<logs/log)" leading-dimension
    same "$(report '[.first_failure.rule, .totals.notes, .out_of_memory, (.processes | map([.state, .errors]) | sort)]' logs)" \
        '["argument.leading-dimension",1,[],[["exited",0],["exited",200],["exited",200],["exited",200],["exited",200],["unfinished",1]]]'
}

@test "a forked child and each of many threads' causes are kept once, with their calls" {
    mkdir logs
    capture "$CUWHY" --log logs/log --log-size 32K "$JOB" threads=8 fail=50 fork threads=8 fail=50
    same "$(records 'group_by(.pid) | map([map(.type), (.[:2] | map(.tid) | unique | length)])' logs/log.first)" \
        '[[["call","finding","summary"],1],[["call","finding","summary"],1]]'
}

@test "neither one rule at many places nor many notes crowd out a later cause" {
    storm 'context()
for line in range(100):
    exec("\n" * line + "call(\"cublasSgemm_v2\", handle=0); raw(\"cuMemAlloc_v2\", host([0]), 1 << 50)")
'"$CAUSE$STORM"
    same "$(kept_rules)" '[["argument.leading-dimension",1],["handle.null",4],["memory.exhausted",4]]'
}

@test "large records stop being kept at a bound, which leaves room for another severity" {
    storm --mute 'launch.*' 'context()
for name in "abcd":
    for shape in dict(grid=(0, 1, 1)), dict(block=(2048, 1, 1)), dict(grid=(1, 70000, 1)), dict(shared=1 << 20):
        exec(compile("def deep(n): deep(n - 1) if n else launch(**shape)\ndeep(100)", "x" * 200 + name, "exec"))
'"$CAUSE"
    local muted
    muted=$(records 'map(select(.muted)) | length' logs/log.first)
    same "$(records last.failed logs/log)" 17
    ((muted > 1 && muted < 16 && $(wc -c <logs/log.first) < 320000))
    has "$(rules_in logs/log.first)" argument.leading-dimension
}

@test "a repaired call can be reproduced after its log has gone" {
    storm --fix --mute 'handle.*' "assert gemm_ex(F16, F32, b=F32) == 0$STORM"
    lacks "$(cat logs/log logs/log.[123])" '"type":"fix"'
    capture "$CUWHY" repro logs
    has "$status $out" "0 /* cublasGemmEx was predicted to return"
}

@test "a FILE.first that processes have filled keeps its oldest and its newest findings, in three files" {
    mkdir logs
    for job in 1 2 3 4; do
        capture "$CUWHY" --log logs/log --log-size 4K --log-keep 0 "$JOB" "phase=job$job" fail=9
        truncate -s 4M logs/log.first
    done
    capture "$CUWHY" --log logs/log --log-size 4K --log-keep 0 "$JOB" phase=job5 fail=9
    same "$(echo logs/*)" "logs/log logs/log.first logs/log.first.1 logs/log.first.2"
    same "$(report '[.first_failure.phase, (.phases | map(select(.errors > 0).name))]' logs)" '["job1",["job1","job4","job5"]]'
}

@test "there is a FILE.first only beside a capped file that has a finding" {
    mkdir logs
    ln -s target logs/link
    mkfifo logs/pipe && exec 8<>logs/pipe
    capture "$CUWHY" --log logs/uncapped "$JOB" fail=1
    capture "$CUWHY" --log logs/healthy --log-size 4K --trace "$JOB" pass=1
    for name in link pipe capped; do capture "$CUWHY" --log "logs/$name" --log-size 1M "$JOB" fail=1; done
    same "$(echo logs/*.first) $(stat -c %a logs/*.first)" "logs/capped.first 600"
    same "$(grep -c '"kept"' logs/{uncapped,healthy,target,capped} | xargs)" \
        "logs/uncapped:0 logs/healthy:0 logs/target:0 logs/capped:3"
}

@test "a link or a pipe at FILE.first in a shared folder is refused once, and the log is written" {
    mkdir -m 1777 shared
    echo precious >victim
    ln -s ../victim shared/linked.first
    mkfifo shared/piped.first
    for name in linked piped; do
        capture timeout "$PATIENCE" "$CUWHY" --log "shared/$name" --log-size 1M "$JOB" fail=2 exit=7
        same "$status $(grep -c 'cannot keep the first findings' err) $(<victim)" "7 1 precious"
        same "$(records '[length, any(.kept)]' "shared/$name")" "[5,false]"
    done
}
