#!/usr/bin/env bats
# Names that a program or a user chooses stay text in all that cuwhy writes.
# shellcheck disable=SC2089,SC2090 # the quotes in the name are meant as text
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

# Quotes, a newline, C0, DEL, C1, bidi marks, a line separator, bad UTF-8, and then markup.
NAME=$'"\'\\\n\r\e[2J\x7f\xc2\x9b\xe2\x80\xae\xe2\x81\xa6\xe2\x80\xa8\xff\xed\xa0\x80é```[a](planted)'
# shellcheck disable=SC2016
SHOWN='"'\''\\x0a\x0d\x1b[2J\x7f\x9b\u202e\u2066\u2028\xff\xed\xa0\x80é```[a](planted)'
LOGGED='"\"'\''\\\n\r\u001b[2J\u007f\u009b\u202e\u2066\u2028\ufffd\ufffd\ufffd\ufffdé```[a](planted)"'
export NAME LABEL="$NAME<b planted>*/planted??/" LC_ALL=C.UTF-8

plain() { "$PYTHON" "$ROOT/tests/fuzz/plain.py" "$@"; }

# A program, its folder, its source file, a function, its phase and a kernel all have the name.
hostile_run() {
    mkdir "$NAME"
    cat >"$NAME/$NAME.py" <<'END'
import os
from gpu import *
C.CDLL(None).cuwhy_set_phase(os.environb[b"LABEL"])
def fail():
    call("cublasSgemm_v2")
    call("cublasSgemm_v2", lda=1)
    raw("cuModuleGetFunction", host([0]), made("cuModuleLoadData", ptx()), os.environb[b"NAME"])
fail.__code__ = fail.__code__.replace(co_name=os.environ["LABEL"])
fail()
exit(1)
END
    cuwhy "$@" "$PYTHON" "$NAME/$NAME.py"
    lacks "$err" Traceback
}

@test "hostile text: the terminal, the log and the flight record" {
    hostile_run --trace --flight flight
    has "$err" "$SHOWN.py:6"
    has "$said" " $SHOWN"
    same "$(grep -vc '^cuwhy: ' err)" 0
    grep -v '^ *$' flight >flight.jsonl
    plain err "$LOG" flight.jsonl
    same "$(log "all_of(\"call\") | map(select(.status == 500)) | last | [.kernel.symbol, .phase] | map(startswith($LOGGED))")" "[true,true]"
    same "$(jq -s "map(select(.seq) | .phase | startswith($LOGGED)) | unique" -c flight.jsonl)" "[true]"
}

@test "hostile text: every format of the report, and the generated C" {
    hostile_run --trace --flight "$NAME/$NAME.flight"
    { cat "$LOG" && echo damage; } >"$NAME/$NAME.jsonl"
    capture "$CUWHY" report --json=all.json --html=page.html --markdown=bug.md --perfetto=trace.json "$NAME"
    same "$status" 1
    plain out err all.json page.html bug.md trace.json
    for file in out all.json page.html bug.md trace.json; do has "$(<"$file")" '[a](planted)'; done
    capture "$CUWHY" repro --list "$NAME"
    plain out err
    capture "$CUWHY" repro -o "$NAME.c" "$NAME"
    same "$status" 0
    plain err "$NAME.c"
    cc -trigraphs -Wall -Wextra -Werror -fsyntax-only -isystem "$CUDA_ROOT/include" "$NAME.c"
}

@test "hostile text: metrics" {
    cp "$PROGRAMS/job" "$NAME"
    cuwhy --metrics "$NAME.prom" "./$NAME" fail=1
    plain err "$LOG" "$NAME.prom"
    has "$(<"$NAME.prom")" '{source="\"'\''\\\n\\x0d\\x1b[2J\\x7f\\x9b\\u202e'
    same "$(grep -vcE '^(# (HELP|TYPE) .*|cuwhy_\w+\{(\w+="([^"\\]|\\[\\"n])*",?)+\} \S+)$' "$NAME.prom")" 0
}

# names_it ARGUMENT...: in one line on stderr.
names_it() {
    capture "$@"
    has "$err" '[a](planted)'
    same "$(grep -vc '^cuwhy: ' err)" 0
    plain out err
}

@test "hostile text: what the command says of its arguments" {
    for option in --fix --mute --inject --trace-only --log-size; do
        names_it "$CUWHY" "$option=$NAME" true
        has "$err" "$SHOWN"
    done
    names_it "$CUWHY" "--$NAME"
    names_it "$CUWHY" "$NAME"
    for command in explain doctor report repro; do
        CUDA_VISIBLE_DEVICES='' names_it "$CUWHY" "$command" "$NAME"
        names_it "$CUWHY" "$command" "--$NAME"
    done
}

@test "hostile text: what the library says of its variables and files" {
    for variable in TRACE FIX MUTE INJECT LOG METRICS FLIGHT; do
        names_it env "CUWHY_$variable=absent/$NAME" LD_PRELOAD="$LIBCUWHY" "$PROGRAMS/job" fail=1
    done
}
