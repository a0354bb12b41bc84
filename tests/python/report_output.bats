#!/usr/bin/env bats
# cuwhy report's command line, its formats, and how it is started.
# shellcheck source=tests/python/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

# refuses TEXT ARGUMENT...
refuses() {
    report "${@:2}"
    same "$status $out" "2 "
    has "$err" "$1"
}

@test "bad usage exits 2, and --help 0" {
    refuses "no log to read"
    refuses "unknown option '--js'" --js "$EARLY_LOG"
    refuses "bad --fail-on 'all'" --fail-on all "$EARLY_LOG"
    refuses "bad --top '0'" --top=0 "$EARLY_LOG"
    refuses "-o needs a value" "$EARLY_LOG" -o
    refuses "--json and --html need a file each" --json --html "$EARLY_LOG"
    refuses "cannot write no/where: No such file" -o no/where "$EARLY_LOG"
    refuses "cannot write /dev/full: No space" -o /dev/full "$EARLY_LOG"
    refuses "two formats to ./both" --json=both --html=./both "$EARLY_LOG"
    report --help
    has "$status $out" "0 usage: cuwhy report"
}

@test "an input is never overwritten" {
    mkdir logs && cp "$EARLY_LOG" logs/log && ln logs/log twin
    refuses "will not write logs/log: it is one of the logs" -o logs/log logs
    refuses "will not write twin" --perfetto=twin logs/log
    refuses "will not write twin" --json -o twin - <logs/log
    report --html logs/log
    has "$status $out" "1 <!DOCTYPE html>"
    echo 'an old page' >logs/page
    report --html=logs/page logs
    has "$status $(<logs/page)" "1 <!DOCTYPE html>"
    cmp logs/log "$EARLY_LOG"
}

@test "several formats come from one pass, and replace what was there" {
    seq 100000 >page
    report --json=json --html=page --perfetto=trace - <"$EARLY_LOG"
    has "$status $out" "1 3 errors;"
    report "$EARLY_LOG" --html -o again
    same "$status $out$err" "1 "
    cmp page again
    same "$(jq .format json) $(jq '.traceEvents | length > 9' trace)" "1 true"
}

@test "what was passed over goes to stderr when the text does not go to stdout" {
    { cat "$EARLY_LOG" && echo oops; } >log
    report --perfetto log
    has "$err" "cuwhy:   log:$(wc -l <log): it is not JSON"
}

@test "the page has a lane for each process, and loads nothing" {
    report --html "$EARLY_LOG"
    same "$(grep -c '^<g class="calls"' <<<"$out") $(grep -o '<path class="error"' <<<"$out" | wc -l)" "3 2"
    has "$out" "<b>error[launch.cooperative-grid]</b>"
    has "$out" "default-src 'none'"
    local loading='<script|src=|url\(|@import|href="[^d]'
    same "$(grep -cE "$loading" <<<"$out") $(grep -cE "$loading" <<<"${out/data:,/icon.png}")" "0 1"
}

@test "text from a log stays text" {
    made 'evil = "<img src=x>\"&\x1b[2J\x9b\x07\r\n\u202e\ud800\u00e9"
slot(record("flight", host=evil, program=evil)); recent(1, host=evil, fn=evil, args={evil: evil}, phase=evil)
finding(rule=evil, message=evil, advice=evil, host=evil, phase=evil, place={"module": evil, "function": evil})
trace(kernel={"name": evil}); gemm(fn=evil); print(record("fix", rewrite=evil, status=0, message=evil, cause=evil))
print("oops")' >$'log\e[2J'
    LC_ALL=C.UTF-8 "$CUWHY" report --json=json --html=html --perfetto=trace log* >text || true
    has "$(<text)" '<img src=x>"&\x1b[2J\x9b\x07\r\n\u202e'$'\xef\xbf\xbd\xc3\xa9'
    has "$(<html)" '&lt;img src=x&gt;&quot;&amp;\x1b[2J'
    lacks "$(<html)" "<img"
    lacks "$(cat json trace)" '\ud800'
    for format in json trace; do has "$(<"$format")" '<img src=x>'; done
    printf '%s\n' log* >raw
    same "$(LC_ALL=C grep -acP '[\x00-\x09\x0b-\x1f\x7f]|\xc2\x9b|\xe2\x80\xae' text html json trace raw | xargs)" \
        "text:0 html:0 json:0 trace:0 raw:1"
}

@test "the trace has a slice for a call, an instant for a finding, and named processes" {
    made 'gemm(at=1, duration_ns=2500, rank=0); summary(at=2, program="app"); finding(host="b", at=3, rank=1)
slot(record("flight", host="b")); recent(4, host="b")' >log
    report --perfetto log
    same "$(jq -c '.traceEvents | map([.pid, .ph, (select(.ph != "M") | .name, .ts - 1800000000e6), .dur // .args.name // empty])[]' <<<"$out")" \
        '[1,"X","cublasSgemm_v2",999998,2]
[1,"i","exit",2000000]
[4194305,"i","error[a.b]",3000000]
[4194305,"i","in progress: cublasSgemm_v2",4000000]
[1,"M","rank 0 on a (pid 1), app"]
[4194305,"M","rank 1 on b (pid 1)"]'
    report --perfetto "$EARLY_LOG"
    same "$(jq '.traceEvents | map(.pid) | unique | length' <<<"$out")" 3
}

@test "a closed pipe is quiet, and the status is still the verdict" {
    made 'for at in range(20000): gemm(at=at)' >log
    first_byte() { "$CUWHY" report --perfetto log | head -c 1 && return "${PIPESTATUS[0]}"; }
    capture first_byte
    same "$status $out$err" "0 {"
    made 'finding()' >>log
    capture first_byte
    same "$status $out$err" "1 {"
}

@test "an installed report runs after a move, whatever Python is told and is preloaded" {
    make -s -C "$ROOT" install BUILD="$BUILD" PREFIX="$WORK/first"
    mv first "second place"
    ln -s "second place/bin/cuwhy" link
    echo 'raise SystemExit(9)' | tee json.py >report.py
    PYTHONPATH=$WORK LD_PRELOAD=$LIBCUWHY CUWHY_LOG=$LOG CUWHY_TRACE=1 capture ./link report "$EARLY_LOG"
    has "$status $err$out" "1 3 errors;"
    same "$(find . -name __pycache__ -o -name log.jsonl)" ""
    PYTHONPATH=$WORK capture "$PYTHON" -c 'import json'
    same "$status" 9
    capture env PATH="$WORK" ./link report "$EARLY_LOG"
    has "$status $err" "127 cuwhy: report needs python3"
    rm -r "second place/lib/cuwhy"
    capture ./link report "$EARLY_LOG"
    has "$status $err" "125 cuwhy: cannot find"
}
