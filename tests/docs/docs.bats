#!/usr/bin/env bats
# The manual's commands, links and schema. docs/extending.md says which blocks are run, and how.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

PAGES=("$ROOT/README.md" "$ROOT"/docs/*.md "$ROOT/examples/README.md")

manual() { "$PYTHON" "$ROOT/tests/programs/manual.py" "$@"; }
validate() { "$PYTHON" "$ROOT/tests/programs/validate_log.py" "$@"; }

needs_jsonschema() {
    "$PYTHON" -c 'from jsonschema import Draft202012Validator' 2>/dev/null ||
        skip "needs Python's jsonschema, which 'scripts/setup docs' gets from the network"
}

# shim NAME CODE
shim() { printf '#!/bin/sh\n%s\n' "$2" >"shims/$1" && chmod +x "shims/$1"; }

# run_blocks PAGE...: in what a reader is taken to have. Nothing is built or installed.
run_blocks() {
    mkdir -p shims reader/logs reader/build
    ln -sf "$BUILD"/{bin,lib,examples,standins} reader/build
    cp "$EXAMPLES/wide_svd" reader/app
    echo 'from gpu import *; launch(); call("cublasSgemm_v2"); call("cublasSgemm_v2", lda=1)' >reader/train.py
    "$CUWHY" --log reader/logs/0.jsonl "$PYTHON" reader/train.py &>/dev/null
    cp reader/logs/0.jsonl reader/cuwhy.jsonl
    [[ -z ${NO_LOGS:-} ]] || rm -r reader/logs
    shim make "MAKEFLAGS= exec '$(command -v make)' -n -C '$ROOT' \"\$@\" >/dev/null"
    for name in python python3; do shim "$name" "exec '$PYTHON' \"\$@\""; done
    for name in pip pip3 sudo; do shim "$name" 'echo "mark this block <!-- not run: REASON -->"; exit 2'; done
    HOME=$WORK PIP_NO_INDEX=1 PATH=$WORK/shims:$BUILD/bin:$PATH manual commands reader "$@"
}

# page LINE...: with ~~~ for a fence.
page() { printf '%s\n' "$@" | tr '~' '\140' >page.md; }

@test "the manual's commands work, and print what it shows" {
    standins_only "the manual's output is theirs"
    run_blocks "${PAGES[@]}"
}

@test "the README's commands need no folder that they do not make" {
    standins_only "the manual's output is theirs"
    NO_LOGS=1 run_blocks "$ROOT/README.md"
}

@test "a wrong command or wrong output in a page is caught, unless its block is excused" {
    standins_only "the manual's output is theirs"
    page '~~~sh' 'cuwhy --chek ./app' true '~~~' '~~~sh' 'make no-such-target' '~~~' \
        '~~~sh' 'cat missing' '~~~' '~~~console' '$ cuwhy ./app' '... 70 x 101' '~~~' \
        '<!-- not run: a test -->' '~~~sh' false '~~~' '<!-- not run: a test -->' '~~~sh' 'if' '~~~'
    capture run_blocks page.md
    same "$status $(grep -o '^page.md:[0-9]*' <<<"$out" | xargs)" \
        "1 page.md:1 page.md:5 page.md:8 page.md:11 page.md:20"
}

@test "the C in telemetry.md compiles, and runs with and without cuwhy" {
    awk '/^```/ { inside = $0 == "```c"; next } inside' "$ROOT/docs/telemetry.md" >snippet
    has "$(<snippet)" cuwhy_last_finding
    {
        echo '#include <stdio.h>' && grep '^#' snippet
        echo 'int main(void) { int status = 1;' && grep -v '^#' snippet && echo 'return 0; }'
    } >snippet.c
    cc -Wall -Wextra -Werror -I"$ROOT/include" -o program snippet.c
    behaves_as_bare ./program
    same "$status" 0
}

@test "links and their anchors resolve" {
    manual links "${PAGES[@]}" "$ROOT"/tests/*/README.md "$ROOT"/tests/*/*/README.md
}

@test "a broken link or anchor is caught" {
    page '# A --b' '[1](#a---b) [2](page.md#c) [3](gone.md)'
    capture manual links page.md
    same "$status $(xargs <<<"$out")" "1 page.md: no heading for page.md#c page.md: no file for gone.md"
}

@test "usage.md has every option of --help" {
    local options
    options=$("$CUWHY" --help | grep -oE -- '--[a-z][a-z-]*' | sort -u)
    has "$options" --trace-only
    same "$(grep -oE -- '--[a-z][a-z-]*' "$ROOT/docs/usage.md" | grep -vxFf - <(echo "$options"))" ""
}

@test "real logs and flight records fit the schema, which names all their fields" {
    needs_jsonschema
    local work='C.CDLL(None).cuwhy_set_phase(b"test"); call("cublasSgemm_v2"); matmul(); launch()
gemm_ex(a=F16, b=F32); gemm_ex(a=F16, b=F32); call("cublasSgemv_v2", incx=0); grouped(lda=1)
matmul(a=F16, d=F64); launch(block=(2048, 1, 1)); call("cusolverDnSgesvd", m=8)
call("cusolverDnSpotrf"); wait(); call("cublasSscal_v2", x=device([NAN]))'
    for options in --trace --fix "--check --mute=launch.*" "--trace-sample 2 --inject cuLaunchKernel:status=2"; do
        # shellcheck disable=SC2086
        RANK=3 calls --flight job-%p.flight $options "$work"
        same "$status" 0
        cat "$LOG" >>all
    done
    calls --flight job-%p.flight 'launch(); import os; os.abort()'
    cat "$LOG" >>all
    cuwhy "$EXAMPLES/no_code_for_gpu"
    cat all job-*.flight >>"$LOG"
    validate --closed <"$LOG"
    same "$(log 'map(.type) | unique')" '["call","finding","fix","flight","recent","summary"]'
    for kind in .duration_ns .shape .sampled .operands .inner .kernel.registers .muted .rank .phase \
        .aborted '.injected == true' '.type == "finding" and .call.status == 0' '.rewrite and .cause'; do
        same "$kind: $(log "any($kind)")" "$kind: true"
    done
}

@test "the records of release 0.1.0 and earlier fit the schema, also with a field from the future" {
    needs_jsonschema
    cat "$ROOT"/tests/release-0.1.0/rank* "$ROOT/tests/python/early.jsonl" >records
    validate <records
    jq -c '.future = 1' records | validate
}

@test "the schema refuses a wrong record" {
    needs_jsonschema
    calls --fix --flight job.flight 'gemm_ex(a=F16, b=F32); call("cublasSgemm_v2", lda=1)'
    cat job.flight >>"$LOG"
    while read -r type damage; do
        log "all_of(\"$type\")[0] | select(.) | $damage"
    done >wrong <<'END'
call .v = 2
call .type = "other"
call del(.pid)
call del(.host)
call .status = "7"
call .args.m = null
call del(.backtrace)
call del(.operands[0].ld)
finding .severity = "fatal"
finding del(.rule)
fix .exact = 0
summary .calls = -1
summary del(.exit_status)
flight del(.program)
recent del(.seq)
END
    capture validate <wrong
    same "$status $(wc -l <"$WORK/out")" "1 15"
}
