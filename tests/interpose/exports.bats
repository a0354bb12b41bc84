#!/usr/bin/env bats
# An object's first call of an export finds the real function, and its later calls reuse that.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

# build_direct OUTPUT FLAG...
build_direct() {
    export LD_LIBRARY_PATH=$PROGRAMS/fake
    cc -D_GNU_SOURCE -isystem "$CUDA_ROOT/include" -Wl,-z,now,-z,relro -o "$1" "$ROOT/tests/programs/direct.c" "${@:2}"
}

printed() { same "$status ${out//$'\n'/ }" "0 $1"; }

@test "every wrapper forwards, counts and logs its first and later calls, and returns their results" {
    local calls=$((2 * $(wc -l <"$PROGRAMS/declared.txt")))
    cuwhy "$PROGRAMS/every_function" 2
    printed "$calls"
    cuwhy --metrics job.prom "$PROGRAMS/every_function" 2
    printed "$calls"
    same "$(awk '/^cuwhy_calls_total/ { sum += $2 } END { print sum }' job.prom)" "$calls"
    cuwhy --trace "$PROGRAMS/every_function" 2
    printed "$calls"
    same "$("$PYTHON" "$ROOT/tests/programs/check_every_function.py" "$LOG")" "$calls"
}

@test "calls of an export are seen however they are bound, and the caller's GOT is left alone" {
    for flags in -pie "-no-pie -fno-pic" -fno-plt; do
        # shellcheck disable=SC2086
        build_direct direct -DPROGRAM $flags "$PROGRAMS/fake/libcublas.so.13"
        cuwhy ./direct
        printed "113 113 changed 0, writable 0"
        same "$(log 'all_of("summary")[0] | [.calls, .failed]')" "[2,2]"
        cuwhy ./direct unprotect
        printed "113 113 changed 0, writable 1"
    done
}

@test "callers keep their own copies of cuBLAS after their first calls" {
    build_direct one.so -shared -fPIC "$PROGRAMS/fake/libcublas.so.13"
    build_direct other.so -shared -fPIC "$PROGRAMS/fake/librenamed.so"
    local round=(local ./one.so call_directly local ./other.so call_directly)
    cuwhy "$PROGRAMS/bind" "${round[@]}" "${round[@]}"
    printed "113 213 113 213"
    same "$(log last.calls)" 4
}

@test "a caller is not tied to a copy that it does not keep loaded" {
    build_direct caller.so -shared -fPIC "$PROGRAMS/fake/libcublas.so.13"
    cuwhy "$PYTHON" -c 'import _ctypes, ctypes
winner, caller = ctypes.CDLL("librenamed.so", ctypes.RTLD_GLOBAL), ctypes.CDLL("./caller.so")
caller.call_directly()
_ctypes.dlclose(winner._handle)
caller.call_directly()'
    printed "213 113"
}

@test "a poll that is not ready is traced and counted, and is no failure" {
    cc -shared -fPIC -o libpoll.so -x c - <<<'int cuStreamQuery(void *stream) { return stream ? 600 : 0; }'
    local polls='import ctypes; query = ctypes.CDLL("./libpoll.so").cuStreamQuery; [query(stream) for stream in (0, 1, 1, 0)]'
    cuwhy --trace "$PYTHON" -c "$polls"
    same "$err$(log 'all_of("call") | map(.status)')" "[0,600,600,0]"
    cuwhy --metrics job.prom "$PYTHON" -c "$polls"
    same "$err$(awk '/^cuwhy_calls_total.*cuStreamQuery/ { print $2 }' job.prom)" 4
}
