#!/usr/bin/env bats
# include/cuwhy.h
# shellcheck source=tests/telemetry.bash
source "$BATS_TEST_DIRNAME/../telemetry.bash"

BUILDS=("$PROGRAMS"/uses_api_{c,c++}_{pie,no-pie})

@test "from C99 and C++, PIE or not, it does nothing without cuwhy" {
    for program in "${BUILDS[@]}"; do
        capture "$program"
        same "$status $out$err" "0 $(printf '%s none none\n' start main thread innocent main)"$'\nerrno kept, dlerror clear'
    done
    same "$(readelf -h "${BUILDS[@]}" | awk '/Type:/ { print $2 }' | xargs)" "DYN EXEC DYN EXEC"
}

@test "from C99 and C++, PIE or not, it gives the thread's last finding or any thread's" {
    local first=1:cublasSetStream_v2:1:error:handle.null second=2:cublasSetPointerMode_v2:1:error:handle.null
    for program in "${BUILDS[@]}"; do
        cuwhy "$program"
        same "$status $out" "0 start none none
main $first $first
thread $second $second
innocent none $second
main $first $second
errno kept, dlerror clear
$(log 'all_of("finding")[0] | .message, .advice')"
        same "$(log 'map(.phase)')" '["first","first","second","second",null]'
    done
}

@test "findings are there with LD_PRELOAD alone, and when muted" {
    capture env LD_PRELOAD="$LIBCUWHY" CUWHY_MUTE='*' "${BUILDS[0]}"
    has "$out" "main 1:cublasSetStream_v2:1:error:handle.null 2:"
}

@test "a phase is cut to 127 bytes, stays valid text, and is inherited by a child" {
    cuwhy "$JOB" "phase=$(printf 'x%.0s' {1..200})" fail=1 "phase=$(printf 'é%.0s' {1..100})" fail=1 phase=$'a"\n\e' fork fail=1
    same "$(log 'all_of("finding") | map(.phase) | [(.[0] | length), .[1][:63] == "é" * 63, .[2:]]')" \
        '[127,true,["a\"\n\u001b","a\"\n\u001b"]]'
    "$PYTHON" -c 'import json, sys; [json.loads(line) for line in open(sys.argv[1], "rb")]' "$LOG"
}

@test "a caller with an older or newer struct gets what fits, and a child starts with no finding" {
    calls 'import os; get = C.CDLL(None).cuwhy_get_finding; call("cublasSgemm_v2", lda=1)
def fetch(size, scope=0):
    room = C.create_string_buffer(b"\xff" * 8192); return get(scope, room, C.c_size_t(size)), room.raw
found, old = fetch(12); print(found, *struct.unpack_from("QiB", old))
found, new = fetch(8000); print(found, new[7999], new[8000], flush=True)
if not os.fork(): print(fetch(12, 0)[0], fetch(12, 1)[0], flush=True); os._exit(0)
os.wait()'
    same "$(tail -n 3 <<<"$out")" $'1 1 7 255\n1 0 255\n0 0'
}

@test "the documented line of Python works with and without cuwhy" {
    local line
    # shellcheck disable=SC2016
    line=$(sed -n 's/^From Python: `\(.*\)`\.$/\1/p' "$ROOT/docs/telemetry.md")
    capture "$PYTHON" -c "import ctypes; $line"
    same "$status $out$err" "0 "
    calls "import ctypes; $line; launch(grid=(0, 1, 1))"
    same "$(log 'map(.phase) | unique')" '["validation"]'
}
