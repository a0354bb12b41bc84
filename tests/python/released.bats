#!/usr/bin/env bats
# Users keep logs, dashboards and --mute lists across upgrades. These tests check today's cuwhy
# against the files that release 0.1.0 wrote. Never regenerate those files to make a test pass.
# shellcheck source=tests/python/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

RELEASE=$ROOT/tests/release-0.1.0

# reads_whole FILE RECORDS: cuwhy report understands that many records, and skips nothing.
reads_whole() {
    same "$(reported '.input | [.records, .complete, .bad_line_count, .bad_file_count,
        .unknown_records, .newer_records, .skipped_files]' "$1")" "[$2,true,0,0,0,0,[]]"
}

totals() { reported '.totals | "\(.calls) calls, \(.failed) failed, \(.fixed) fixed, \(.errors) errors"' "$@"; }
findings() { reported '.findings[] | "\(.count) \(.rule) at \(.place)"' "$@"; }
endings() { reported '.processes[] | "rank \(.rank) \(.program) \(.state) \(.exit_status)"' "$@"; }

# reproduces_svd ARGUMENT...: the program that cuwhy repro writes builds, and fails as logged.
reproduces_svd() {
    capture "$CUWHY" repro -o repro.c "$@"
    same "$status" 0
    has "$(<repro.c)" "cusolverDnDgesvd("
    CUDA_HOME=$CUDA_ROOT capture sh -ec "$(sed -n 's/^ \*     //p' repro.c)"
    same "$status" 0
    has "$out" "status 3 (logged: 3)"
}

# One line for each field of each record type, with its JSON type: "call .launch.grid[] number".
fields() {
    jq -r '.type as $record | paths as $path |
        "\($record) \($path | map(if type == "number" then "[]" else ".\(.)" end) | add) \(getpath($path) | type)"' "$1"
}

# One line for each metric with its type, and for each series with its labels. The values of
# `source` and `version` depend on the run; alerts and dashboards select on all the others.
metrics() { sed -E '/^# HELP/d; s/\} [^ ]+$/}/; s/(source|version)="[^"]*"/\1/g' "$1"; }

# still_written LISTER OLD NEW: each line that LISTER prints for OLD, it also prints for NEW.
still_written() {
    "$1" "$2" | sort -u >old
    "$1" "$3" | sort -u >new
    [[ -s old ]]
    same "$(comm -23 old new)" ""
}

# unread FOLDER: prints each file in it that no test below names as $RELEASE/FILE.
unread() {
    sed -n '/^@test/,/^}/p' "$BATS_TEST_FILENAME" | grep -v '^ *#' | grep -oE '[$]RELEASE/[^" ]+' |
        cut -d/ -f2- | sort -u >named
    find "$1" ! -type d -printf '%P\n' | sort | comm -23 - named
}

@test "report reads a traced log with two failed launches" {
    local log=$RELEASE/rank0.jsonl
    reads_whole "$log" 13
    same "$(totals "$log")" "10 calls, 2 failed, 0 fixed, 2 errors"
    same "$(findings "$log")" "1 launch.cooperative-grid at merge_graph examples/cooperative_grid.c:38
1 launch.empty-grid at merge_graph examples/cooperative_grid.c:42"
    same "$(endings "$log")" "rank 0 cooperative_grid exited 0"
    # Without the summary, the same counts must come from the records of the calls.
    same "$(grep -v '"type":"summary"' "$log" | totals -)" "10 calls, 2 failed, 0 fixed, 2 errors"
}

@test "report reads a log with a failed solver call" {
    local log=$RELEASE/rank1.jsonl
    reads_whole "$log" 3
    same "$(totals "$log")" "10 calls, 1 failed, 0 fixed, 1 errors"
    same "$(findings "$log")" "1 solver.wide-matrix at decompose examples/wide_svd.c:38"
    same "$(endings "$log")" "rank 1 wide_svd exited 1"
}

@test "report reads a log with a repair" {
    local log=$RELEASE/rank2.jsonl
    reads_whole "$log" 2
    same "$(totals "$log")" "14 calls, 0 failed, 1 fixed, 0 errors"
    same "$(reported '[.findings, (.repairs[] | .count, .rewrite, .function, .outcome, .rule)]' "$log")" \
        '[[],1,"transpose","cusolverDnDgesvd","inexact","solver.wide-matrix"]'
    same "$(endings "$log")" "rank 2 wide_svd exited 0"
}

@test "report reads a flight record" {
    local flight=$RELEASE/rank0.flight
    reads_whole "$flight" 11
    same "$(endings "$flight")" "rank 0 cooperative_grid exited 0"
    same "$(reported '.processes[].threads[].last_calls[] | "\(.seq) \(.call | split("(")[0]) \(.status)"' "$flight")" \
        "6 cuMemsetD32_v2 0
7 cuLaunchCooperativeKernel 720
8 cuMemcpyDtoH_v2 0
9 cuLaunchKernel 1
10 cuCtxSynchronize 0"
}

@test "report merges the release's ranks, in every format" {
    reads_whole <(cat "$RELEASE"/rank*) 29
    same "$(totals "$RELEASE"/rank*)" "34 calls, 3 failed, 1 fixed, 3 errors"
    same "$(reported '[.totals.processes, (.first_failure | .rank, .rule, .next.rank)]' "$RELEASE"/rank*)" \
        '[3,0,"launch.cooperative-grid",1]'
    report --html=page --markdown=markdown --perfetto=trace "$RELEASE"/rank*
    same "$status $err" "1 "
    has "$out" "3 errors; 3 of 34 calls failed and 1 was repaired, in 3 processes"
    for file in page markdown trace; do has "$(<"$file")" solver.wide-matrix; done
}

@test "repro lists the release's failures, and reproduces the failed and the repaired call" {
    capture "$CUWHY" repro --list "$RELEASE"/rank*
    same "$(grep -v 'cannot be reproduced' <<<"$out")" "  1  error[launch.cooperative-grid] cuLaunchCooperativeKernel = 720
  2  error[launch.empty-grid] cuLaunchKernel = 1
  3  error[solver.wide-matrix] cusolverDnDgesvd = 3
  4  fixed[solver.wide-matrix] cusolverDnDgesvd = 3"
    reproduces_svd "$RELEASE/rank1.jsonl"
    reproduces_svd "$RELEASE/rank2.jsonl"
}

@test "repro says why it cannot use a launch or a flight record" {
    capture "$CUWHY" repro "$RELEASE/rank0.jsonl"
    same "$status $out" "1 "
    has "$said" "cannot reproduce error[launch.cooperative-grid] cuLaunchCooperativeKernel = 720"
    capture "$CUWHY" repro "$RELEASE/rank0.flight"
    same "$status $out" "1 "
    has "$said" "a flight record holds too little"
}

@test "the same programs still write every field of the release's logs and flight record" {
    RANK=0 cuwhy --trace --flight flight "$EXAMPLES/cooperative_grid"
    still_written fields "$RELEASE/rank0.jsonl" "$LOG"
    still_written fields "$RELEASE/rank0.flight" flight
    RANK=1 cuwhy "$EXAMPLES/wide_svd"
    still_written fields "$RELEASE/rank1.jsonl" "$LOG"
    RANK=2 cuwhy --fix "$EXAMPLES/wide_svd"
    still_written fields "$RELEASE/rank2.jsonl" "$LOG"
}

@test "the same program still writes every metric of the release, with its type and labels" {
    RANK=2 cuwhy --fix --metrics today.prom "$EXAMPLES/wide_svd"
    still_written metrics "$RELEASE/m.prom" today.prom
    same "$(grep -c '^# TYPE' old) metrics, $(grep -c '^cuwhy_' old) series" "9 metrics, 22 series"
}

@test "explain still has a page for every rule id of the release, and --mute accepts it" {
    local rules rule
    mapfile -t rules <"$RELEASE/rule-ids.txt"
    same "${#rules[@]}" 65
    for rule in "${rules[@]}"; do
        capture "$CUWHY" explain "$rule"
        same "$status ${out%%$'\n'*}" "0 ## $rule"
    done
    capture "$CUWHY" "${rules[@]/#/--mute=}" true
    same "$status $err" "0 "
}

@test "a test reads every file of the release" {
    same "$(unread "$RELEASE")" ""
    cp -r "$RELEASE" copy && touch copy/rank3.jsonl
    same "$(unread copy)" rank3.jsonl
}
